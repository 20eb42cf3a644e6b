#include "host/samplers/direct/exact_marginals.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/refuse.hpp"
#include "host/base/watch.hpp"
#include "host/cpu/model_batch.hpp"

namespace tercet::linear {
namespace {

constexpr int coefficients_per_task = 256;
// A variance that is a difference keeps about six digits down to this share of the prior's.
constexpr double least_variance_share = 1e-9;

// A mixture of normals, padded with weightless components to a whole number of SIMD vectors.
struct Mixture {
  std::span<const double> weights;
  std::span<double> means;
  std::span<double> variances;

  Marginal summarize(std::size_t heavy) {
    const double mean = dot(weights, means);
    double variance = dot(weights, variances);
    for (std::size_t k = 0; k < means.size(); ++k)
      variance += weights[k] * std::pow(means[k] -= mean, 2);
    const double sd = std::sqrt(variance);
    std::vector<double> inverse_sds(heavy);
    for (std::size_t k = 0; k < heavy; ++k)
      inverse_sds[k] = 1 / std::sqrt(std::max(variances[k], 1e-300));
    const auto at = [&](double share) { return mean + quantile(share, sd, inverse_sds); };
    return {mean, sd, quadrature_error * sd, quadrature_error * sd, at(0.05), at(0.5), at(0.95)};
  }

  // Solves for a quantile by Newton's method, within the bracket that Chebyshev's inequality gives.
  double quantile(double share, double sd, std::span<const double> inverse_sds) const {
    double low = -5 * sd;
    double high = 5 * sd;
    double x = sd * (share - 0.5) * (1.645 / 0.45);
    for (int step = 0; step < 100; ++step) {
      Lanes below(0.0);
      Lanes density(0.0);
      for (std::size_t k = 0; k < inverse_sds.size(); k += Lanes::size) {
        const Lanes weight = load_lanes<Lanes>(&weights[k]);
        const Lanes inverse_sd = load_lanes<Lanes>(&inverse_sds[k]);
        const Lanes z = (x - load_lanes<Lanes>(&means[k])) * inverse_sd;
        below += weight * normal_cdf(z);
        density += weight * inverse_sd * exp(-0.5 * z * z - half_log_two_pi);
      }
      const double miss = xsimd::hadd(below) - share;
      (miss > 0 ? high : low) = x;
      const double next = x - miss / xsimd::hadd(density);
      x = next >= low && next <= high ? next : (low + high) / 2;
      if (std::abs(miss) < 1e-5) break;
    }
    return x;
  }
};

// The nodes, heaviest first, with each axis's mean and variance there.
struct NodeTable {
  NodeTable(const Spectrum& spectrum, const SigmaPosterior& noise) {
    std::vector<std::pair<double, double>> nodes;
    for (std::size_t k = 0; k < noise.nodes.size(); ++k)
      nodes.emplace_back(noise.weights[k], noise.nodes[k]);
    std::ranges::sort(nodes, std::greater());
    while (nodes.size() % Lanes::size != 0) nodes.emplace_back(0, nodes[0].second);
    means = variances = Matrix(std::ssize(nodes), spectrum.axes);
    for (i64 node = 0; node < std::ssize(nodes); ++node) {
      const auto [weight, sigma] = nodes[node];
      weights.push_back(weight);
      prior_variances.push_back(std::pow(spectrum.prior_sd(sigma), 2));
      if (weight > 1e-9) heavy = (node / Lanes::size + 1) * Lanes::size;
      for (int k = 0; k < spectrum.axes; ++k) {
        const AxisNormal<double> axis = spectrum.conditional(k, sigma);
        means(node, k) = axis.mean;
        variances(node, k) = axis.sd * axis.sd;
      }
    }
  }

  // Summarises linear functions of the coefficients. Each has a column of loadings on the axes, a
  // prior mean and a prior variance. Returns whether rounding spoils any.
  bool summarize(Matrix loadings, std::span<const double> prior_means,
                 std::span<const double> totals, bool spans, Marginal* marginals) const {
    Matrix node_means(means.rows(), loadings.columns());
    Matrix node_variances = node_means;
    multiply(means.all(), loadings.all(), node_means.all());
    std::vector<double> rests;  // The prior variance that lies outside the span of the axes.
    for (i64 j = 0; j < loadings.columns(); ++j) {
      rests.push_back(spans ? 0 : std::max(0.0, totals[j] - squared_norm(loadings.column(j))));
      for (double& loading : loadings.column(j)) loading *= loading;
    }
    multiply(variances.all(), loadings.all(), node_variances.all());
    bool spoilt = false;
    for (i64 j = 0; j < loadings.columns(); ++j) {
      add_multiple(rests[j], prior_variances, node_variances.column(j));
      for (double& mean : node_means.column(j)) mean += prior_means[j];
      spoilt |=
          !spans && node_variances(0, j) < least_variance_share * totals[j] * prior_variances[0];
      marginals[j] =
          Mixture{weights, node_means.column(j), node_variances.column(j)}.summarize(heavy);
    }
    return spoilt;
  }

  std::vector<double> weights;
  std::vector<double> prior_variances;
  std::size_t heavy = 0;  // The number of nodes with enough weight to move a quantile.
  Matrix means;
  Matrix variances;
};

Marginal noise_marginal(const SigmaPosterior& noise) {
  const double mean = dot(noise.weights, noise.nodes);
  double variance = 0;
  for (std::size_t k = 0; k < noise.nodes.size(); ++k)
    variance += noise.weights[k] * std::pow(noise.nodes[k] - mean, 2);
  const double sd = std::sqrt(variance);
  return {mean,
          sd,
          quadrature_error * sd,
          quadrature_error * sd,
          noise.quantile(0.05),
          noise.quantile(0.5),
          noise.quantile(0.95)};
}

}  // namespace

void add_exact_marginals(const Regression& model, const NormalPosterior& posterior,
                         const SigmaPosterior& noise, RunContext& context, Result& result) {
  const NodeTable table(posterior.spectrum(), noise);
  const int size = model.size();
  const int tasks = (size + coefficients_per_task - 1) / coefficients_per_task;
  std::vector<double> means = model.means;
  model.back_transform().apply(means.data());
  std::vector<double> variances(size);
  result.marginals.resize(size);
  // The user's intercept is a sum over all coefficients, to which each task adds a part.
  Matrix intercept_parts(table.means.columns(), tasks);
  std::vector<char> spoilt(tasks);
  context.pool.for_each(tasks, [&](int task) {
    heed_limits();
    const int first = task * coefficients_per_task;
    Matrix loadings = posterior.axes(first, std::min(coefficients_per_task, size - first));
    for (int j = first; j < first + loadings.columns(); ++j) {
      const double sd = model.sds[j] / model.units[j];
      variances[j] = sd * sd;
      for (double& loading : loadings.column(j - first)) loading *= sd;
      if (!model.shifts.empty())
        add_multiple(j == 0 ? 1 : -model.shifts[j], loadings.column(j - first),
                     intercept_parts.column(task));
    }
    spoilt[task] = static_cast<char>(table.summarize(
        std::move(loadings), std::span(means).subspan(first), std::span(variances).subspan(first),
        posterior.spans(), &result.marginals[first]));
  });
  if (!model.shifts.empty()) {
    Matrix intercept(intercept_parts.rows(), 1);
    for (int task = 0; task < tasks; ++task)
      add_multiple(1, intercept_parts.column(task), intercept.column(0));
    for (int j = 1; j < size; ++j) variances[0] += model.shifts[j] * model.shifts[j] * variances[j];
    spoilt.push_back(static_cast<char>(table.summarize(
        std::move(intercept), means, variances, posterior.spans(), result.marginals.data())));
  }
  if (model.noise.is_free()) result.marginals.push_back(noise_marginal(noise));

  if (std::ranges::count(spoilt, 1) > 0) {
    result.findings.push_back({Rule::prior_rounding});
  }
}

}  // namespace tercet::linear
