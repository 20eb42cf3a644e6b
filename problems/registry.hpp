// The built-in models. To add one, name its kernel here and its description in registry.cpp.
#pragma once

#include <variant>

#include "problems/sinusoid/model.hpp"
#include "problems/supernovae/model.hpp"

namespace tercet {

using AnyModel = std::variant<LcdmModel, WcdmModel, PlainSinusoidModel, HarmonicSinusoidModel>;

}  // namespace tercet
