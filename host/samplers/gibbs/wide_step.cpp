#include "host/samplers/gibbs/wide_step.hpp"

#include <algorithm>
#include <cmath>

#include "host/samplers/gibbs/collapsed_locals.hpp"
#include "host/samplers/gibbs/wide_scale.hpp"

namespace tercet::linear {
namespace {

constexpr int rounds_per_draw = 2;
constexpr int hot_sweeps_per_round = 6;

// The factors L D L' of noise + scale T, for a tridiagonal T.
class Covariance {
 public:
  Covariance(const Tridiagonal& matrix, double noise, double scale)
      : multipliers_(matrix.diagonal.size()), roots_(matrix.diagonal.size()) {
    double inverse = 0;
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      multipliers_[i] = scale * matrix.below[i] * inverse;
      inverse = 1 / (noise + scale * (matrix.diagonal[i] - multipliers_[i] * matrix.below[i]));
      roots_[i] = std::sqrt(inverse);
      rounding_ = std::max(rounding_, inverse);
    }
    rounding_ *= 2e-16 * scale * std::ranges::max(matrix.diagonal);
  }

  double rounding() const { return rounding_; }

  void whiten(Block vectors) const {
    // Several columns at a time, since each is one long chain of dependent steps.
    constexpr i64 together = 8;
    for (i64 first = 0; first < vectors.columns; first += together) {
      double previous[together] = {};
      for (i64 i = 0; i < vectors.rows; ++i) {
        for (i64 k = 0; k < std::min(together, vectors.columns - first); ++k) {
          previous[k] = vectors(i, first + k) - multipliers_[i] * previous[k];
          vectors(i, first + k) = roots_[i] * previous[k];
        }
      }
    }
  }

  void solve(Block vector) const {
    whiten(vector);
    double carried = 0;
    for (i64 i = vector.rows - 1; i >= 0; --i) {
      vector(i, 0) = roots_[i] * vector(i, 0) - carried;
      carried = multipliers_[i] * vector(i, 0);
    }
  }

  // Returns ln N(residual | 0, noise + scale T) plus a constant, or NaN if rounding spoils a pivot.
  static double log_density(const Tridiagonal& matrix, double noise, double scale,
                            std::span<const double> residual) {
    constexpr std::size_t pivots_per_log = 8;
    const double unit = 1 / (noise + scale * matrix.diagonal[0]);
    double inverse = 0;
    double whitened = 0;
    double sum = -std::log(unit) * residual.size();
    for (std::size_t first = 0; first < residual.size(); first += pivots_per_log) {
      double product = 1;
      for (std::size_t i = first; i < std::min(first + pivots_per_log, residual.size()); ++i) {
        const double link = scale * matrix.below[i];
        const double pivot = noise + scale * matrix.diagonal[i] - link * (link * inverse);
        whitened = residual[i] - link * inverse * whitened;
        inverse = 1 / pivot;
        sum += whitened * whitened * inverse;
        product *= pivot > 0 ? pivot * unit : NAN;
      }
      sum += product > 0 ? std::log(product) : NAN;
    }
    return -0.5 * sum;
  }

 private:
  std::vector<double> multipliers_;
  std::vector<double> roots_;  // The diagonal of D^(-1/2).
  double rounding_ = 0;
};

class Step {
 public:
  Step(const WideData& data, WideState& state, int chain, u32 number)
      : data_(data),
        model_(data.model),
        shrinkage_(model_.shrinkage),
        state_(state),
        height_(model_.x().rows),
        hot_count_(static_cast<int>(state.hot.size())),
        random_(data.seed, Purpose::gibbs, chain, number),
        normals_(draw_normals(data, chain, number)),
        sds_(cold_sds()),
        matrix_(gram().all()),
        rotated_(height_, hot_count_ + 1) {
    for (int k = 0; k <= hot_count_; ++k)
      std::ranges::copy(model_.columns.column(k < hot_count_ ? state.hot[k] : model_.size()),
                        rotated_.column(k).begin());
    matrix_.rotate_in(rotated_.all());
    for (const int j : state.hot) {
      hot_values_.push_back(state.values[j]);
      hot_locals_.push_back(state.locals[j]);
      hot_means_.push_back(model_.means[j]);
    }
    for (int j = 0; j < model_.size(); ++j) {
      if (sds_[j] > 0) cold_locals_.push_back(state.locals[j]);
    }
    // The geometric mean of M's eigenvalues is its typical variance, which move_scales() needs.
    const double floor = 1e-8 * std::ranges::max(matrix_.diagonal) + 1e-200;
    typical_ = std::exp(
        -2 * Covariance::log_density(matrix_, floor, 1, std::vector<double>(height_)) / height_);
  }

  void run(int chain, int first_draw, const DrawWriter& writer) {
    Matrix residuals(height_, data_.draws_per_step);
    std::vector<CollapsedDraw> collapsed;
    for (int draw = 0; draw < data_.draws_per_step; ++draw) {
      for (int round = 0; round < rounds_per_draw; ++round) {
        move_scales();
        sweep_hot();
      }
      std::ranges::copy(residual().column(0), residuals.column(draw).begin());
      collapsed.push_back({std::exp(state_.log_sigma), growth_, hot_values_});
    }
    Matrix draws = draw_cold(collapsed, std::move(residuals), writer.is_warm_up());
    std::ranges::copy(draws.column(data_.draws_per_step - 1), state_.values.begin());
    for (int draw = 0; !writer.is_warm_up() && draw < data_.draws_per_step; ++draw)
      writer(chain, first_draw + draw, &draws(0, draw), collapsed[draw].sigma,
             state_.log_scale + collapsed[draw].growth);
    draw_locals(writer.is_warm_up());
  }

 private:
  struct CollapsedDraw {
    double sigma;
    double growth;
    std::vector<double> hot_values;
  };

  // The prior sds of the coefficients that are integrated out, and 0 for the hot ones.
  std::vector<double> cold_sds() const {
    std::vector<double> sds(model_.size());
    for (int j = 0; j < model_.size(); ++j)
      sds[j] = 1 / std::sqrt(state_.locals[j] + shrinkage_.slab_precision);
    for (const int j : state_.hot) sds[j] = 0;
    return sds;
  }

  Matrix gram() const {
    Matrix lower(height_, height_);
    data_.products.gram(sds_, lower.all());
    return lower;
  }

  Coefficients<double> hot() {
    return {hot_values_.data(), hot_locals_.data(), hot_count_, data_.unshrunk, hot_means_.data()};
  }

  Matrix residual() const {
    Matrix rest(rotated_.all().columns_from(hot_count_, 1));
    for (int k = 0; k < hot_count_; ++k)
      add_multiple(-hot_values_[k], rotated_.column(k), rest.column(0));
    return rest;
  }

  void move_scales() {
    const Matrix rest = residual();
    const auto move = wide_scale_move(shrinkage_, state_.log_scale, hot(), cold_locals_);
    double& log_sigma = state_.log_sigma;
    const auto of_data = [&](double x, double growth) {
      const double prior = model_.noise.is_free() ? model_.noise.log_kernel(x) : 0;
      return prior - (model_.rows - height_) * x +
             Covariance::log_density(matrix_, std::exp(2 * x), std::exp(2 * growth),
                                     rest.column(0));
    };
    if (model_.noise.is_free())
      log_sigma = slice(
          log_sigma, [&](double x) { return of_data(x, growth_); }, random_);
    if (!model_.has_global()) return;
    growth_ = slice(
        growth_, [&](double growth) { return of_data(log_sigma, growth) + move(growth); }, random_);
    if (!model_.noise.is_free()) return;
    // The data fix the total variance far better than the noise's share of it. The map from the two
    // logarithms to their difference and the log of the total has a constant Jacobian.
    const double total = std::exp(2 * log_sigma) + typical_ * std::exp(2 * growth_);
    const auto growth_at = [&](double gap) {
      return 0.5 * std::log(total / (std::exp(2 * gap) + typical_));
    };
    const double gap = slice(
        log_sigma - growth_,
        [&](double at) { return of_data(at + growth_at(at), growth_at(at)) + move(growth_at(at)); },
        random_);
    growth_ = growth_at(gap);
    log_sigma = gap + growth_;
  }

  void sweep_hot() {
    const Covariance covariance(matrix_, std::exp(2 * state_.log_sigma), std::exp(2 * growth_));
    state_.rounding = std::max(state_.rounding, covariance.rounding());
    whitened_ = rotated_;
    covariance.whiten(whitened_.all());
    const std::span<double> rest = whitened_.column(hot_count_);
    std::vector<double> squared_norms;
    for (int k = 0; k < hot_count_; ++k) {
      squared_norms.push_back(squared_norm(whitened_.column(k)));
      add_multiple(-hot_values_[k], whitened_.column(k), rest);
    }
    const Columns x = {whitened_.values().data(), squared_norms.data(), static_cast<int>(height_),
                       false};
    for (int sweep = 0; sweep < hot_sweeps_per_round; ++sweep)
      sweep_coordinates<double>(x, rest.data(), 1.0, shrinkage_,
                                std::exp(state_.log_scale + growth_), hot(), random_);
  }

  // Draws from the prior, corrected by what they and some fresh noise leave of the residuals.
  Matrix draw_cold(std::span<const CollapsedDraw> collapsed, Matrix residuals, bool scores) {
    const int size = model_.size();
    Matrix draws = std::move(normals_.coefficients);
    for (int draw = 0; draw < data_.draws_per_step; ++draw) {
      const double growth = std::exp(collapsed[draw].growth);
      for (int j = 0; j < size; ++j) draws(j, draw) *= growth * sds_[j];
    }
    Matrix fits(height_, data_.draws_per_step);
    data_.products.times(draws.all(), fits.all());
    matrix_.rotate_in(fits.all());
    for (int draw = 0; draw < data_.draws_per_step; ++draw) {
      const auto& [sigma, growth, hot_values] = collapsed[draw];
      add_multiple(-1, fits.column(draw), residuals.column(draw));
      add_multiple(sigma, normals_.noise.column(draw), residuals.column(draw));
      Covariance(matrix_, sigma * sigma, std::exp(2 * growth))
          .solve(residuals.all().columns_from(draw, 1));
    }
    matrix_.rotate_out(residuals.all());
    Matrix pulls(size, data_.draws_per_step);
    data_.products.transposed_times(residuals.all(), pulls.all());
    for (int draw = 0; draw < data_.draws_per_step; ++draw) {
      const double factor = std::exp(2 * collapsed[draw].growth);
      for (int j = 0; j < size; ++j) draws(j, draw) += factor * sds_[j] * sds_[j] * pulls(j, draw);
      for (int k = 0; k < hot_count_; ++k)
        draws(state_.hot[k], draw) = collapsed[draw].hot_values[k];
      if (scores)
        add_scores(draws.column(draw), pulls.column(draw),
                   squared_norm(residuals.column(draw)) / (2 * height_));
    }
    return draws;
  }

  // `weight` is about the mean diagonal of the inverse covariance.
  void add_scores(std::span<const double> values, std::span<const double> pulls, double weight) {
    for (int j = 0; j < model_.size(); ++j) {
      const double curvature = weight * data_.squared_norms[j] + 1e-300;
      state_.scores[j] +=
          0.1 * ((pulls[j] + curvature * values[j]) / std::sqrt(curvature) - state_.scores[j]);
    }
  }

  // The inverse of the rows' covariance from the noise and the cold coefficients.
  Matrix cold_precision() const {
    Matrix root(height_, height_);
    for (i64 i = 0; i < height_; ++i) root(i, i) = 1;
    matrix_.rotate_in(root.all());
    Covariance(matrix_, std::exp(2 * state_.log_sigma), std::exp(2 * growth_)).whiten(root.all());
    Matrix precision(height_, height_);
    multiply_transposed(root.all(), root.all(), precision.all());
    return precision;
  }

  void draw_locals(bool is_warm_up) {
    const double factor = std::exp(-2 * growth_);
    std::vector<double> values;
    std::vector<double> locals;
    for (double& local : state_.locals) local = shrinkage_.rescaled(local, factor);
    for (int k = 0; k < hot_count_; ++k) state_.locals[state_.hot[k]] = hot_locals_[k];
    for (int j = 0; j < model_.size(); ++j) {
      if (model_.sds[j] > 0) continue;
      values.push_back(state_.values[j]);
      locals.push_back(state_.locals[j]);
    }
    const Coefficients<double> shrunk = {values.data(), locals.data(),
                                         static_cast<int>(values.size())};
    state_.log_scale = next_log_scale(shrinkage_, state_.log_scale + growth_, shrunk, random_);
    if (shrinkage_.is_horseshoe) {
      move_collapsed_locals(data_, state_, cold_precision(), is_warm_up, random_);
      return move_horseshoe(data_, state_, random_);
    }
    const double scale = std::exp(state_.log_scale);
    for (int j = 0; j < model_.size(); ++j) {
      if (model_.sds[j] == 0)
        state_.locals[j] =
            shrinkage_.next_local(state_.values[j], state_.locals[j], scale, random_);
    }
  }

  const WideData& data_;
  const Regression& model_;
  const Shrinkage& shrinkage_;
  WideState& state_;
  i64 height_;
  int hot_count_;
  LaneRandom<double> random_;
  WideNormals normals_;
  std::vector<double> sds_;
  Tridiagonal matrix_;
  Matrix rotated_;  // The hot predictors and the response, in the basis of the tridiagonal matrix.
  Matrix whitened_;
  std::vector<double> hot_values_;
  std::vector<double> hot_locals_;
  std::vector<double> hot_means_;
  std::vector<double> cold_locals_;
  double typical_ = 0;
  double growth_ = 0;  // The change of ln(global scale) within this step.
};

}  // namespace

void step_wide(const WideData& data, WideState& state, int chain, u32 step, int first_draw,
               const DrawWriter& writer) {
  Step(data, state, chain, step).run(chain, first_draw, writer);
}

}  // namespace tercet::linear
