// One named item of data, checked and in the form that a model asks for.
#pragma once

#include "host/models/header/model_data.hpp"
#include "kernels/model/names.hpp"

namespace tercet {

struct DataEntry {
  std::vector<double> values;
  int width = 1;
  int height = 0;
  std::vector<std::string> labels = {};
};

// In the form of DataKind::column_with_gaps. The labels are the missing rows' numbers.
DataEntry with_gaps(std::vector<double> values);

// Throws InputError.
DataEntry read_entry(ModelData& data, const std::string& name, model::DataKind kind);

}  // namespace tercet
