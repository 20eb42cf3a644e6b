// Stores a draw of a Gibbs chain as users see it, on the device that made it.
#pragma once

#include "kernels/draw_sink.hpp"
#include "kernels/gibbs/back_transform.hpp"

namespace tercet::linear {

struct DrawWriter {
  BackTransform transform;
  double power;  // The global parameter is the global scale to this power.
  DrawSink sink;
  i64 draw_stride = 1;

  TERCET_HD bool is_warm_up() const { return sink.values == nullptr; }

  // The coefficients are in the model's coordinates, and it changes them. Each thread of the team
  // must see those that are its own. Several chains may be written at once.
  template <class Team = SoloTeam>
  TERCET_HD void operator()(int chain, int draw, double* coefficients, double sigma,
                            double log_scale, const Team& team = {}) const {
    const double global = transform.has_global ? exp(power * log_scale) : 0;
    transform.write(coefficients, sigma, global,
                    sink.values + chain * sink.chain_stride + draw * draw_stride,
                    sink.parameter_stride, team);
  }
};

}  // namespace tercet::linear
