// Moves by which any predictor can enter the model, leave it, or take another's place. Without
// them a chain keeps to whichever of several correlated predictors it found first.
#include <algorithm>
#include <cmath>

#include "host/samplers/gibbs/collapsed_locals.hpp"

namespace tercet::linear {
namespace {

class HorseshoeMoves {
 public:
  HorseshoeMoves(const WideData& data, WideState& state, LaneRandom<double>& random)
      : data_(data),
        x_(data.model.x()),
        state_(state),
        random_(random),
        weight_(std::exp(-2 * state.log_sigma)),
        residual_(data.model.y().begin(), data.model.y().end()) {
    for (int j = 0; j < data.model.size(); ++j) {
      add_multiple(-state.values[j], x_.column(j), residual_);
      if (data.model.sds[j] == 0) shrunk_.push_back(j);
    }
  }

  void sweep() {
    const double scale = std::exp(state_.log_scale);
    for (const int j : shrunk_) {
      const Columns x = {x_.column(j).data(), &data_.squared_norms[j], static_cast<int>(x_.rows),
                         false};
      sweep_coordinates<double>(x, residual_.data(), weight_, data_.model.shrinkage, scale,
                                {&state_.values[j], &state_.locals[j], 1}, random_);
    }
  }

  // A value, chosen by its square, tries the places of others. Swaps keep all squares and the
  // prior, so only the likelihood decides.
  void try_swaps() {
    std::vector<double> sums;
    double sum = 0;
    for (const int j : shrunk_) sums.push_back(sum += state_.values[j] * state_.values[j]);
    int j = shrunk_[std::ranges::lower_bound(sums, random_.uniform() * sum) - sums.begin()];
    double pull = dot(x_.column(j), residual_);
    for (std::size_t tries = 0; tries < shrunk_.size(); ++tries) {
      const int k = shrunk_[static_cast<std::size_t>(random_.uniform() * shrunk_.size())];
      if (k == j || !swap(j, k, pull)) continue;
      j = k;
      pull = dot(x_.column(j), residual_);
    }
  }

 private:
  // A Metropolis swap of two coefficients, which negates both if their predictors are opposed.
  bool swap(int j, int k, double pull) {
    const double overlap = dot(x_.column(j), x_.column(k));
    const double sign = overlap < 0 ? -1 : 1;
    const double a = sign * state_.values[k] - state_.values[j];
    const double b = -sign * a;
    const double gain = weight_ * (a * pull + b * dot(x_.column(k), residual_) - a * b * overlap -
                                   0.5 * a * a * (data_.squared_norms[j] + data_.squared_norms[k]));
    // No exponential draw reaches 23.
    if (gain < -23 || gain < -random_.exponential()) return false;
    add_multiple(-a, x_.column(j), residual_);
    add_multiple(-b, x_.column(k), residual_);
    state_.values[j] = sign * std::exchange(state_.values[k], sign * state_.values[j]);
    std::swap(state_.locals[j], state_.locals[k]);
    return true;
  }

  const WideData& data_;
  ConstBlock x_;
  WideState& state_;
  LaneRandom<double>& random_;
  double weight_;
  std::vector<double> residual_;
  std::vector<int> shrunk_;
};

}  // namespace

void move_horseshoe(const WideData& data, WideState& state, LaneRandom<double>& random) {
  HorseshoeMoves moves(data, state, random);
  moves.sweep();
  const int swap_rounds = collapses_all_locals(data.model) ? 1 : 4;
  for (int round = 0; round < swap_rounds; ++round) moves.try_swaps();
}

}  // namespace tercet::linear
