#include "host/models/linear/rough_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/models/linear/ridge.hpp"

namespace tercet::linear {
namespace {

constexpr int most_em_steps = 40;
constexpr double distinct_log_ratio = 0.5;

// Finds the peak of a unimodal function to within 0.001, by ternary search.
template <class Function>
double argmax(double low, double high, const Function& function) {
  while (high - low > 1e-3) {
    const double third = (high - low) / 3;
    function(low + third) < function(high - third) ? low += third : high -= third;
  }
  return (low + high) / 2;
}

double log_kernel_if_free(const ScalePrior& prior, double x) {
  return prior.is_free() ? prior.log_kernel(x) : 0;
}

struct LocalOptimum {
  RoughFit fit;
  double log_mass = -infinity();  // A lower bound, less the priors' constants.
};

bool is_among(const RoughFit& fit, std::span<const LocalOptimum> optima) {
  return std::ranges::any_of(optima, [&](const LocalOptimum& optimum) {
    return std::abs(std::log(fit.sigma / optimum.fit.sigma)) < distinct_log_ratio &&
           std::abs(std::log(fit.shrunk_sd / optimum.fit.shrunk_sd)) < distinct_log_ratio;
  });
}

// Variational expectation and maximisation, for a tall model. A Laplace density of scale b lies
// above a multiple of the normal with the variance b r, for any r; the best r is the coefficient's
// root mean square. A horseshoe counts as its slab, which is all that data can conflict with.
class VariationalEm {
 public:
  VariationalEm(const Regression& model, double sigma, double sd)
      : model_(model), fit_{std::exp(model.noise.nearest(std::log(sigma))), model.sds, sd} {
    const double slab = 1 / std::sqrt(model.shrinkage.slab_precision);
    std::ranges::replace(fit_.sds, 0.0, model.shrinkage.is_horseshoe ? slab : sd);
  }

  // Adds the optimum that it reaches, if that is a new one.
  void finish(std::vector<LocalOptimum>& optima) {
    double log_mass = -infinity();
    for (int steps = 0; steps < most_em_steps; ++steps) {
      const double before = std::exchange(log_mass, step());
      if (is_among(fit_, optima)) return;
      if (log_mass < before + 0.1) break;
    }
    optima.push_back({fit_, log_mass});
  }

 private:
  double step() {
    const Ridge ridge(model_, fit_, natural_order(model_));
    std::vector<double> residual(model_.y().begin(), model_.y().end());
    double fitted = 0;
    double bound = ridge.log_volume;
    std::vector<double> sizes(model_.size());
    for (int j = 0; j < model_.size(); ++j) {
      add_multiple(-ridge.means[j], model_.x().column(j), residual);
      fitted += 1 - ridge.variances[j] / (fit_.sds[j] * fit_.sds[j]);
      sizes[j] = std::sqrt(std::pow(ridge.means[j] - model_.means[j], 2) + ridge.variances[j]);
      if (model_.sds[j] > 0 || model_.shrinkage.is_horseshoe)
        bound += 0.5 - std::log(fit_.sds[j]) - 0.5 * std::pow(sizes[j] / fit_.sds[j], 2);
    }
    const double squares = squared_norm(residual) + std::max(fitted, 0.0) * fit_.sigma * fit_.sigma;
    const ScalePrior& noise = model_.noise;
    const auto of_noise = [&](double x) {
      return log_kernel_if_free(noise, x) - model_.rows * x - 0.5 * squares * std::exp(-2 * x);
    };
    const double log_sigma = argmax(noise.lowest(), noise.highest(), of_noise);
    fit_.sigma = std::exp(log_sigma);
    return bound + of_noise(log_sigma) + refit_shrunk(sizes);
  }

  // Returns the lasso's part of the bound.
  double refit_shrunk(std::span<const double> sizes) {
    const auto count = static_cast<double>(std::ranges::count(model_.sds, 0.0));
    double total = 0;
    for (int j = 0; j < model_.size(); ++j) total += model_.sds[j] > 0 ? 0 : sizes[j];
    fit_.shrunk_sd = total / count;
    if (model_.shrinkage.is_horseshoe) return 0;
    const ScalePrior& global = model_.shrinkage.global;
    const auto of_lambda2 = [&](double x) {
      return log_kernel_if_free(global, x) + count * x / 2 - total * std::exp(x / 2);
    };
    const double log_lambda2 = argmax(global.lowest(), global.highest(), of_lambda2);
    const double scale = std::exp(-log_lambda2 / 2);
    fit_.shrunk_sd = std::sqrt(2) * scale;
    for (int j = 0; j < model_.size(); ++j) {
      if (model_.sds[j] == 0) fit_.sds[j] = std::sqrt(scale * sizes[j]);
    }
    return of_lambda2(log_lambda2) + count * (0.5 + half_log_two_pi - std::log(2));
  }

  const Regression& model_;
  RoughFit fit_;
};

// The sd at which the shrunk coefficients would account for the response's scatter.
double plausible_sd(const Regression& model) {
  double total = 1e-100;
  for (int j = 0; j < model.size(); ++j)
    total += model.sds[j] > 0 ? 0 : squared_norm(model.x().column(j));
  const double sd = model.response_sd * std::sqrt(model.rows / total);
  if (model.shrinkage.is_horseshoe) return sd;
  return std::sqrt(2) * std::exp(model.shrinkage.nearest_log_scale(std::log(sd / std::sqrt(2))));
}

// The searches start from least squares, and from two fits that are shrunk hard.
std::vector<LocalOptimum> find_local_optima(const Regression& model) {
  double least = infinity();
  for (int j = 0; j < model.size(); ++j) {
    if (const double squares = squared_norm(model.x().column(j)); squares > 0)
      least = std::min(least, squares);
  }
  const double size = std::sqrt(squared_norm(model.y()));
  std::vector<LocalOptimum> optima;
  VariationalEm(model, rough_sigma(model), 1e10 * size / std::sqrt(std::min(least, 1e100)))
      .finish(optima);
  VariationalEm(model, model.response_sd, plausible_sd(model)).finish(optima);
  VariationalEm(model, size / std::sqrt(model.rows), 0.01 * plausible_sd(model)).finish(optima);
  return optima;
}

}  // namespace

double rough_sigma(const Regression& model) {
  double sigma = model.response_sd / 3;
  if (model.is_tall()) {
    require_scatter(model, model.least_squares());
    sigma =
        std::sqrt((model.least_squares() + 2 * model.noise.scale) / (model.rows - model.size()));
  }
  return std::exp(model.noise.nearest(std::log(sigma)));
}

std::vector<RoughFit> fit_roughly(const Regression& model) {
  if (model.structure != Structure::shrinkage || !model.is_tall()) {
    RoughFit fit = {rough_sigma(model), model.sds};
    if (model.structure == Structure::shrinkage)
      std::ranges::replace(fit.sds, 0.0, fit.shrunk_sd = plausible_sd(model));
    return {fit};
  }
  auto optima = find_local_optima(model);
  std::ranges::stable_sort(optima, std::greater(), &LocalOptimum::log_mass);
  // The bound is loose by up to 0.3 for each of the lasso's coefficients.
  const double margin = 5 + (model.shrinkage.is_horseshoe ? 1 : 0.3) * model.size();
  std::vector<RoughFit> fits;
  for (const LocalOptimum& optimum : optima) {
    if (fits.empty() || optimum.log_mass > optima[0].log_mass - margin) fits.push_back(optimum.fit);
  }
  return fits;
}

}  // namespace tercet::linear
