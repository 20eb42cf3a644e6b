#pragma once

#include "kernels/model/context.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that are being declared.
#define TERCET_DECLARE_MODEL(type, m)                             \
  struct type {                                                   \
    template <class Context, class Real = typename Context::Real> \
    TERCET_HD static void define(Context& m);                     \
  };

#define TERCET_DEFINE_MODEL(type, m)   \
  template <class Context, class Real> \
  TERCET_HD void type::define(Context& m)

// Begins the definition of the model `name`. Its body gets the context `m`, and the type Real for
// whatever depends on parameters. A header that is compiled alone does not need the name, which may
// then be that of a distribution, such as Weibull.
#ifdef TERCET_COMPILING_MODEL
#define TERCET_MODEL(name, m)                  \
  TERCET_DECLARE_MODEL(tercet_model_##name, m) \
  using TercetModel = tercet_model_##name;     \
  TERCET_DEFINE_MODEL(tercet_model_##name, m)
#else
#define TERCET_MODEL(name, m) TERCET_DECLARE_MODEL(name, m) TERCET_DEFINE_MODEL(name, m)
#endif
// NOLINTEND(bugprone-macro-parentheses)
