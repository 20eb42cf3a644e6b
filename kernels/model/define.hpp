#pragma once

#include "kernels/model/context.hpp"

#ifdef TERCET_COMPILING_MODEL
#define TERCET_NAME_MODEL(name) using TercetModel = name;
#else
#define TERCET_NAME_MODEL(name)
#endif

// Begins the definition of the model `name`. Its body gets the context `m`, and the type Real for
// whatever depends on parameters.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that are being declared.
#define TERCET_MODEL(name, m)                                     \
  struct name {                                                   \
    template <class Context, class Real = typename Context::Real> \
    TERCET_HD static void define(Context& m);                     \
  };                                                              \
  TERCET_NAME_MODEL(name)                                         \
  template <class Context, class Real>                            \
  TERCET_HD void name::define(Context& m)
// NOLINTEND(bugprone-macro-parentheses)
