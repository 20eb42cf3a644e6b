// A coefficient is large if tau lambda passes a threshold. Each large one has a small value in
// reserve, drawn from the prior, to which it falls when it leaves. The moves are then those of a
// spike-and-slab model: births, deaths, and an exact draw of the place of one large scale.
//
// A round takes the favourites and a slice of the other predictors, and keeps x' W x and x' W y for
// each, where W is the precision. Trying a move then costs a few operations, and making it costs an
// update of rank one.
#include "host/samplers/gibbs/collapsed_locals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tercet::linear {
namespace {

constexpr i64 most_favourites = 96;
constexpr i64 slice_size = 160;
constexpr int relocations_per_round = 4;
// Of a coefficient's variance to the noise's. Past it the updates would lose too many digits.
constexpr double most_signal = 1e8;

i64 slices_of(i64 predictors) { return (predictors + slice_size - 1) / slice_size; }

// With an eighth of the slices, the rounds cost about as much as forming the covariance.
i64 most_rounds(const Regression& model) {
  const double affordable = 3.2e7 / (slice_size * std::pow(model.x().rows, 2));
  return std::max(static_cast<i64>(affordable), 1 + slices_of(model.size()) / 8);
}

class CollapsedLocals {
 public:
  CollapsedLocals(const WideData& data, WideState& state, Matrix precision,
                  LaneRandom<double>& random)
      : data_(data),
        model_(data.model),
        x_(model_.x()),
        state_(state),
        random_(random),
        tau_(std::exp(state.log_scale)),
        sigma_(std::exp(state.log_sigma)),
        precision_(std::move(precision)),
        response_(model_.y().begin(), model_.y().end()),
        direction_(x_.rows, 1) {
    double squared_norms = 0;
    std::vector<bool> is_favourite(model_.size());
    for (const int j : state.favourites) is_favourite[j] = true;
    for (int j = 0; j < model_.size(); ++j) {
      if (model_.sds[j] > 0) {
        add_multiple(-state.values[j], x_.column(j), response_);
        continue;
      }
      (is_favourite[j] ? listed_ : others_).push_back(j);
      squared_norms += data.squared_norms[j];
    }
    favourites_ = std::ssize(listed_);
    // A large coefficient stands out from the noise, and the prior has fewer of them than rows.
    const auto shrunk = static_cast<double>(listed_.size() + others_.size());
    threshold_ = std::max(sigma_ * std::sqrt(shrunk / squared_norms), tau_ * shrunk / x_.rows);
    small_angle_ = std::atan(threshold_ / tau_);
  }

  bool is_precise() const {
    const auto is_within = [&](int j) { return is_within_precision(j, state_.locals[j]); };
    return std::isfinite(threshold_) && std::ranges::all_of(listed_, is_within) &&
           std::ranges::all_of(others_, is_within);
  }

  void run(bool is_warm_up) {
    for (const int j : state_.hot) {
      if (model_.sds[j] == 0) add_to_covariance(j, variance_of(state_.locals[j]));
    }
    const i64 slices = std::max<i64>(1, slices_of(std::ssize(others_)));
    const auto first = static_cast<i64>(random_.uniform() * slices);
    rows_ = Matrix(favourites_ + slice_size, x_.rows);
    for (i64 round = 0; round < std::min(slices, most_rounds(model_)); ++round) {
      listed_.resize(favourites_);
      for (i64 k = (first + round) % slices; k < std::ssize(others_); k += slices)
        listed_.push_back(others_[k]);
      load(round == 0 ? 0 : favourites_);
      if (is_warm_up) add_merits(slices);
      for (int k = 0; k < std::ssize(listed_); ++k) try_birth_or_death(k);
      for (int count = 0; count < relocations_per_round; ++count) relocate();
    }
    draw_coefficients();
    if (is_warm_up) choose_favourites();
  }

 private:
  double variance_of(double local) const { return 1 / (local + model_.shrinkage.slab_precision); }
  bool is_large(double local) const { return local * threshold_ * threshold_ < 1; }
  double& local_at(int k) { return state_.locals[listed_[k]]; }
  Block listed_rows() { return rows_.all().rows_from(0, std::ssize(listed_)); }

  bool is_within_precision(int j, double local) const {
    return variance_of(local) * data_.squared_norms[j] < most_signal * sigma_ * sigma_;
  }

  // For the listed predictors from `first` on.
  void load(i64 first) {
    const i64 count = std::ssize(listed_) - first;
    const Block rows = listed_rows().rows_from(first, count);
    for (i64 k = 0; k < count; ++k) {
      const std::span<const double> column = x_.column(listed_[first + k]);
      for (i64 i = 0; i < x_.rows; ++i) rows(k, i) = column[i];
    }
    Matrix weighted(count, x_.rows);
    multiply(rows, precision_.all(), weighted.all());
    for (std::vector<double>* each : {&curvatures_, &pulls_, &reserves_}) {
      each->resize(first);
      each->resize(listed_.size());
    }
    for (i64 i = 0; i < x_.rows; ++i) {
      add_multiple(response_[i], weighted.column(i), std::span(pulls_).subspan(first));
      for (i64 k = 0; k < count; ++k) curvatures_[first + k] += weighted(k, i) * rows(k, i);
    }
    for (auto k = static_cast<int>(first); k < std::ssize(listed_); ++k) {
      reserves_[k] = is_large(local_at(k))
                         ? std::pow(tau_ * std::tan(small_angle_ * random_.uniform()), -2)
                         : local_at(k);
    }
  }

  // By Sherman and Morrison's formula. The precision falls by the result times the direction's
  // square.
  double add_to_covariance(int j, double variance) {
    multiply(precision_.all(), x_.columns_from(j, 1), direction_.all());
    const std::span<const double> direction = direction_.column(0);
    const double factor = variance / (1 + variance * dot(direction, x_.column(j)));
    const Columns along = {direction.data(), nullptr, static_cast<int>(x_.rows), false};
    for (i64 i = 0; i < x_.rows; ++i) along.add(0, -factor * direction[i], &precision_(0, i));
    return factor;
  }

  void set_local(int k, double local) {
    const double change = variance_of(local) - variance_of(std::exchange(local_at(k), local));
    const double factor = add_to_covariance(listed_[k], change);
    const i64 count = std::ssize(listed_);
    work_.resize(count);
    multiply(listed_rows(), direction_.all(), {work_.data(), count, 1, count});
    add_multiple(-factor * pulls_[k], work_, pulls_);
    for (i64 m = 0; m < count; ++m) curvatures_[m] -= factor * work_[m] * work_[m];
  }

  // The likelihood changes by exp(exponent) / sqrt(determinant).
  struct Change {
    double exponent;
    double determinant;
  };

  Change change_by(int k, double local) {
    const double change = variance_of(local) - variance_of(local_at(k));
    const double determinant = 1 + change * curvatures_[k];
    return {0.5 * change * pulls_[k] * pulls_[k] / determinant, determinant};
  }

  // A birth proposes tau lambda = threshold / u^2 for a uniform u.
  void try_birth_or_death(int k) {
    const bool dies = is_large(local_at(k));
    const double u = dies ? std::sqrt(threshold_ * std::sqrt(local_at(k))) : random_.uniform();
    const double lambda = threshold_ / (tau_ * u * u);
    const double local = dies ? reserves_[k] : 1 / (tau_ * lambda * tau_ * lambda);
    const double odds_of_birth = 2 * lambda / ((1 + lambda * lambda) * u * small_angle_);
    const auto [exponent, determinant] = change_by(k, local);
    const double odds = (dies ? 1 / odds_of_birth : odds_of_birth) / std::sqrt(determinant);
    if (random_.uniform() < odds * std::exp(exponent) && is_within_precision(listed_[k], local))
      set_local(k, local);
  }

  // The index on which a uniform draw falls, given running sums in work_.
  int pick() {
    return static_cast<int>(std::ranges::lower_bound(work_, random_.uniform() * work_.back()) -
                            work_.begin());
  }

  // A large scale, chosen by its size, goes to one of the places that have none.
  void relocate() {
    const auto count = static_cast<int>(listed_.size());
    work_.resize(count);
    double sum = 0;
    for (int k = 0; k < count; ++k) {
      if (is_large(local_at(k))) sum += std::sqrt(variance_of(local_at(k)));
      work_[k] = sum;
    }
    if (sum == 0) return;
    const int from = pick();
    const double local = local_at(from);
    set_local(from, reserves_[from]);
    changes_.resize(count);
    double top = -infinity();
    for (int k = 0; k < count; ++k) {
      const bool is_open = !is_large(local_at(k)) && is_within_precision(listed_[k], local);
      changes_[k] = is_open ? change_by(k, local) : Change{-infinity(), 1};
      top = std::max(top, changes_[k].exponent);
    }
    sum = 0;
    for (int k = 0; k < count; ++k) {
      const auto [exponent, determinant] = changes_[k];
      if (exponent > top - 40) sum += std::exp(exponent - top) / std::sqrt(determinant);
      work_[k] = sum;
    }
    set_local(pick(), local);
  }

  // Roughly the chance that each is large, given the others. A favourite is seen in every round.
  void add_merits(i64 slices) {
    const double prior_odds = tau_ / threshold_ / 8;
    for (int k = 0; k < std::ssize(listed_); ++k) {
      const double own = curvatures_[k] * (1 - variance_of(local_at(k)) * curvatures_[k]);
      const double chance = 1 / (1 + std::exp(-0.5 * pulls_[k] * pulls_[k] / own) / prior_odds);
      if (chance > 0) state_.merits[listed_[k]] += k < favourites_ ? chance / slices : chance;
    }
  }

  void choose_favourites() {
    std::vector<int>& chosen = state_.favourites = others_;
    chosen.insert(chosen.end(), listed_.begin(), listed_.begin() + favourites_);
    const i64 count = std::min<i64>(most_favourites, std::ssize(chosen));
    std::ranges::partial_sort(chosen, chosen.begin() + count, {},
                              [&](int j) { return std::pair(-state_.merits[j], j); });
    chosen.resize(count);
  }

  // Bhattacharya, Chakraborty and Mallick (2016).
  void draw_coefficients() {
    Matrix draw(model_.size(), 1);
    for (int j = 0; j < model_.size(); ++j) {
      if (model_.sds[j] == 0)
        draw(j, 0) = std::sqrt(variance_of(state_.locals[j])) * random_.normal();
    }
    Matrix rest(x_.rows, 1);
    data_.products.times(draw.all(), rest.all());
    for (i64 i = 0; i < x_.rows; ++i)
      rest(i, 0) = response_[i] - rest(i, 0) + sigma_ * random_.normal();
    multiply(precision_.all(), rest.all(), direction_.all());
    Matrix pulls(model_.size(), 1);
    data_.products.transposed_times(direction_.all(), pulls.all());
    for (int j = 0; j < model_.size(); ++j) {
      if (model_.sds[j] == 0)
        state_.values[j] = draw(j, 0) + variance_of(state_.locals[j]) * pulls(j, 0);
    }
  }

  const WideData& data_;
  const Regression& model_;
  ConstBlock x_;
  WideState& state_;
  LaneRandom<double>& random_;
  double tau_;
  double sigma_;
  double threshold_ = 0;
  double small_angle_ = 0;  // A small lambda is the tangent of a uniform angle below it.
  Matrix precision_;
  std::vector<double> response_;  // Less the fit of the unshrunk coefficients, which stay.
  Matrix direction_;
  std::vector<int> others_;
  // These have an entry for each predictor of the round, and the favourites are first.
  std::vector<int> listed_;
  i64 favourites_ = 0;
  Matrix rows_;
  std::vector<double> curvatures_;
  std::vector<double> pulls_;
  std::vector<double> reserves_;
  std::vector<double> work_;
  std::vector<Change> changes_;
};

}  // namespace

bool collapses_all_locals(const Regression& model) {
  return most_rounds(model) >= slices_of(model.size());
}

void move_collapsed_locals(const WideData& data, WideState& state, Matrix precision,
                           bool is_warm_up, LaneRandom<double>& random) {
  CollapsedLocals moves(data, state, std::move(precision), random);
  if (moves.is_precise()) moves.run(is_warm_up);
}

}  // namespace tercet::linear
