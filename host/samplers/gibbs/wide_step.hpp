// One step of a Gibbs chain under a shrinkage prior, with about as many coefficients as rows or
// more.
//
// A few coefficients are hot: the unshrunk, and those that warm-up finds strongest. Given their
// local precisions the cold ones integrate out, and leave the noise covariance sigma^2 + s M, where
// s follows the global scale. Once M is tridiagonal, sigma, the scale and the hot coefficients are
// cheap to move many times. The cold ones are then drawn exactly (Bhattacharya, Chakraborty and
// Mallick 2016). Forming M is nearly all the cost, so a step makes several draws.
#pragma once

#include "host/models/linear/products.hpp"
#include "host/models/linear/regression.hpp"

namespace tercet::linear {

struct WideState {
  std::vector<double> values;
  std::vector<double> locals;  // See kernels/gibbs/shrinkage.hpp.
  std::vector<int> hot;        // The unshrunk are first.
  double log_sigma = 0;
  double log_scale = 0;
  std::vector<double> scores;  // In warm-up, each coefficient's recent signal to noise.
  double rounding = 0;         // The largest relative error of a pivot since warm-up.
  // Under the horseshoe: the predictors that warm-up found most often in the model, and how often.
  std::vector<int> favourites;
  std::vector<double> merits;
};

struct WideData {
  const Regression& model;
  Products products;
  std::vector<double> squared_norms;
  int unshrunk;
  u64 seed;
  int draws_per_step;
};

// A step's standard normals, with a column for each draw.
struct WideNormals {
  Matrix coefficients;
  Matrix noise;
};

WideNormals draw_normals(const WideData& data, int chain, u32 step);

// A step of warm-up writes no draws, and updates the scores.
void step_wide(const WideData& data, WideState& state, int chain, u32 step, int first_draw,
               const DrawWriter& writer);

// Ends a step under the horseshoe: a sweep of all coefficients, and then Metropolis swaps.
void move_horseshoe(const WideData& data, WideState& state, LaneRandom<double>& random);

}  // namespace tercet::linear
