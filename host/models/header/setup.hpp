// The set-up of a model that is written in C++. Faults throw InputError.
#pragma once

#include "host/models/header/user_model.hpp"
#include "host/models/setup.hpp"

namespace tercet {

std::shared_ptr<UserModel> load_header(const ModelRequest& request, table::Reading& reading);
Setup set_up(const ModelRequest& request, const std::shared_ptr<UserModel>& model);

// Loads the header, and sets it up.
Setup set_up_header(const ModelRequest& request);

}  // namespace tercet
