// The set-up of a model that is written in C++. Faults throw InputError.
#pragma once

#include "host/models/header/user_model.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// JSON if its name or first character says so, and otherwise a table. The request must outlive it.
std::unique_ptr<ModelData> open_model_data(const ModelRequest& request);

std::shared_ptr<UserModel> load_header(const ModelRequest& request, table::Reading& reading);
Setup set_up(const ModelRequest& request, const std::shared_ptr<UserModel>& model);

// Loads the header, and sets it up.
Setup set_up_header(const ModelRequest& request);

}  // namespace tercet
