// The model language with its numerical methods. See docs/guides/numerics.md.
//
// They are not part of model.hpp, so that they take no names from models that have their own.
#pragma once

#include "kernels/model/numerics/gaussian_process.hpp"
#include "kernels/model/numerics/hidden_markov.hpp"
#include "kernels/model/numerics/interpolation.hpp"
#include "kernels/model/numerics/kepler.hpp"
#include "kernels/model/numerics/ode.hpp"
#include "kernels/model/numerics/quadrature.hpp"
#include "tercet/model.hpp"
