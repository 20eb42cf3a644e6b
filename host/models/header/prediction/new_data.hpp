// Puts a fitted header on new data.
#pragma once

#include "host/models/header/prediction/responses.hpp"

namespace tercet {

struct LaidOutModel {
  std::shared_ptr<const BoundModel> model;
  ResponseLayout layout;
  std::vector<std::string> notes = {};
};

// Categories keep their fitted numbers. The data may lack what no distribution depends on. Throws
// InputError, also if a row's prediction would depend on the rows beside it.
LaidOutModel on_new_data(const LaidOutModel& fitted, ModelData& data);

}  // namespace tercet
