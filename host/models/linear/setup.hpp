#pragma once

#include "host/models/setup.hpp"

namespace tercet {

namespace linear {
struct Coding;
struct Dataset;
}  // namespace linear

// Both throw InputError. Only a table has `codings`, which may be null.
linear::Dataset read_dataset(const ModelRequest& request, std::vector<linear::Coding>* codings);
Setup set_up_linear(const ModelRequest& request);

}  // namespace tercet
