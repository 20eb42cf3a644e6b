// The built-in models. To add one, name its kernel here and its description in registry.cpp.
#pragma once

#include <variant>
#include <vector>

#include "kernels/model/kernel.hpp"
#include "problems/sinusoid/model.hpp"
#include "problems/supernovae/model.hpp"

namespace tercet {

using LcdmModel = model::BuiltInKernel<model::Lcdm, 3>;
using WcdmModel = model::BuiltInKernel<model::Wcdm, 4>;
// The plain sinusoid has a kernel of its own, whose sums all stay in registers.
using PlainSinusoidModel = model::BuiltInKernel<model::Sinusoid, 2, 3>;
using HarmonicSinusoidModel =
    model::BuiltInKernel<model::FourierSeries, 2, 3, 2 * most_harmonics + 1>;

using AnyModel = std::variant<LcdmModel, WcdmModel, PlainSinusoidModel, HarmonicSinusoidModel>;

struct PreparedModel {
  AnyModel model;  // Its table pointer is for the backend to set.
  std::vector<double> table;
  double log_norm = 0;  // The log likelihood of a perfect fit with no free scatter.
};

}  // namespace tercet
