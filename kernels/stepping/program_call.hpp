// What the host passes to the kernels of a user's model, whose own types it never sees.
#pragma once

#include "kernels/model/known_product.hpp"
#include "kernels/model/layout.hpp"
#include "kernels/stepping/model_call.hpp"

namespace tercet {

struct ProgramData {
  model::Layout layout;
  const Prior* priors;  // Of all latents.
};

inline constexpr int most_products = 4;

struct ProgramCall {
  ProgramData program;
  ModelCall call;
  KnownProduct products[most_products];
};

// For the draws from `first` on.
struct ProgramOutputCall {
  ProgramData program;
  OutputCall call;
  i64 first;
};

// Adds the slopes that pass through a product to the first shard's. An index is one latent of one
// point.
struct AddProductSlopes {
  ModelCall call;
  int first_latent;
  const double* slopes;  // [latent][point]

  TERCET_HD void operator()(i64 index) const {
    const auto point = static_cast<int>(index % call.points);
    const auto latent = first_latent + static_cast<int>(index / call.points);
    if (call.pending[point] != 0) call.part(0, 1 + latent, point) += slopes[index];
  }
};

}  // namespace tercet
