#include "host/samplers/nested/importance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/log_sum.hpp"

namespace tercet {
namespace {

constexpr double least_prior_share = 0.05;
constexpr std::size_t most_components = 256;
constexpr int pilot_stages = 2;
constexpr int pilot_draws = 4096;
constexpr int draws_per_launch = 1 << 20;

struct Component {
  const Cluster* cluster;
  double weight;
};

class Proposal {
 public:
  Proposal(RunContext& context, const Descent& descent)
      : context_(context), dim_(context.dim()), table_(context.backend.memory()) {
    // Levels this far apart differ in size by about a third.
    const std::size_t stride = std::max(1.0, 0.7 * std::sqrt(dim_) + 0.9);
    for (std::size_t k = 0; k < descent.levels.size(); k += stride) {
      double mass = 0;
      for (std::size_t j = k; j < std::min(k + stride, descent.levels.size()); ++j) {
        mass += descent.levels[j].mass;
      }
      for (const Cluster& cluster : descent.levels[k].clusters) {
        components_.push_back({&cluster, mass * cluster.share});
      }
    }
    keep_heavier_than(1e-6);
    // Flattened, so that the pilot also explores a mode that the nested run underweighted.
    for (Component& component : components_) component.weight = std::sqrt(component.weight);
    publish();
  }

  int size() const { return static_cast<int>(components_.size()); }

  // Appends draws to the sample.
  void draw(u32 stage, int count, std::vector<double>& points, std::vector<double>& log_weights) {
    Shared<double> new_points = context_.allocate<double>(i64{count} * dim_);
    Shared<double> new_weights = context_.allocate<double>(count);
    context_.run(ImportanceJob{{count, dim_},
                               context_.settings.seed,
                               stage,
                               static_cast<u32>(log_weights.size()),
                               mixture_,
                               new_points.data(),
                               new_weights.data()});
    points.insert(points.end(), new_points.begin(), new_points.end());
    log_weights.insert(log_weights.end(), new_weights.begin(), new_weights.end());
  }

  // One step of expectation-maximisation on the weights (Cappe et al. 2008).
  void adapt(u32 stage) {
    std::vector<double> points;
    std::vector<double> log_weights;
    draw(stage, pilot_draws, points, log_weights);
    const auto [weights, log_sum] = normalize(log_weights);
    if (log_sum == -infinity()) return;
    for (Component& component : components_) component.weight *= 0.02;
    prior_share_ = 0;
    std::vector<double> terms(size());
    for (int i = 0; i < pilot_draws; ++i) {
      if (weights[i] < 1e-7) continue;
      for (int k = 0; k < size(); ++k) terms[k] = mixture_.term(k, &points[i64{i} * dim_], dim_);
      const double scale =
          weights[i] / std::accumulate(terms.begin(), terms.end(), mixture_.prior_share);
      for (int k = 0; k < size(); ++k) components_[k].weight += scale * terms[k];
      prior_share_ += scale * mixture_.prior_share;
    }
    keep_heavier_than(2e-5);
    publish();
  }

 private:
  void keep_heavier_than(double least) {
    std::erase_if(components_, [&](const Component& each) { return !(each.weight > least); });
    std::ranges::stable_sort(components_, std::greater(), &Component::weight);
    components_.resize(std::min(components_.size(), most_components));
  }

  void publish() {
    double total = 0;
    for (const Component& component : components_) total += component.weight;
    table_.clear();
    for (Component& component : components_) {
      component.weight /= total;
      table_.add(*component.cluster, 1, component.weight);
    }
    constexpr double freedom = Mixture::freedom;
    const double log_norm = std::lgamma(0.5 * (freedom + dim_)) - std::lgamma(0.5 * freedom) -
                            0.5 * dim_ * std::log(freedom * std::numbers::pi);
    mixture_ = {table_.view(), components_.empty() ? 1 : std::max(prior_share_, least_prior_share),
                std::exp(log_norm)};
  }

  RunContext& context_;
  int dim_;
  double prior_share_ = 0;
  std::vector<Component> components_;
  EllipsoidTable table_;
  Mixture mixture_{};
};

}  // namespace

ImportanceSample draw_by_importance(RunContext& context, const Descent& descent) {
  Proposal proposal(context, descent);
  for (u32 stage = 0; stage < pilot_stages; ++stage) proposal.adapt(stage);
  context.mark_warmed_up();

  const double target = std::max(context.settings.ess_target(), 5 * least_ess);
  const double most = max_stored_values / (context.dim() + 2);
  WeightedPoints sample;
  std::vector<double> log_weights;
  double ess = 0;
  for (double wanted = std::min(target, most); ess < target && sample.findings.empty();) {
    while (log_weights.size() < wanted) {
      const double count =
          std::min<double>(draws_per_launch, std::ceil(wanted - log_weights.size()));
      proposal.draw(pilot_stages, static_cast<int>(count), sample.points, log_weights);
      context.report("importance sampling", log_weights.size() / wanted);
      if (context.limit_reached()) break;
    }
    const auto count = static_cast<double>(log_weights.size());
    auto [weights, log_sum] = normalize(log_weights);
    if (log_sum == -infinity()) throw_nowhere_finite(static_cast<i64>(count));
    ess = kish_ess(weights);
    sample.weights = std::move(weights);
    sample.log_z = log_sum - std::log(count);
    sample.log_z_err = std::sqrt(std::max(0.0, 1 / ess - 1 / count));
    if (ess >= target) break;

    const double needed = 1.03 * count * target / ess;
    if (const auto limit = context.limit_reached()) {
      sample.findings.push_back(*limit);
    } else if (needed > most && count >= std::min(most, 16 * target)) {
      sample.findings.push_back(
          {fmt::format(
               "The run stopped early: {:.0f} importance draws gave an ESS of {:.0f}, so the "
               "target is out of reach.",
               count, ess),
           "Lower --ess, or raise --live-points."});
    }
    wanted = std::min({needed, 4 * count, most});
  }
  const double k = pareto_k(sample.weights);
  return {std::move(sample), proposal.size(), k};
}

}  // namespace tercet
