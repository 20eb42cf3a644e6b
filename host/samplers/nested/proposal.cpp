#include "host/samplers/nested/proposal.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "host/samplers/stage.hpp"
#include "host/stats/strata.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr double least_prior_share = 0.05;
constexpr std::size_t most_components = 320;
constexpr int most_pilots = 6;
constexpr int pilot_draws = 4096;

// On the host, as [point][dim].
std::vector<double> resample_points(const Buffer<double>& points, const Buffer<double>& weights,
                                    int dim, i64 count) {
  Device& device = points.device();
  const Buffer<u32> picks = Strata(device, {weights.data()}, {nullptr, weights.size()}).pick(count);
  return gather_rows(device, points.data(), dim, list_of(picks)).download();
}

}  // namespace

Proposal::Proposal(RunContext& context, const Descent& descent, const std::vector<Cluster>& peaks)
    : dim_(context.dim()),
      run_(descent.run),
      stage_(descent.first_step),
      components_(peaks),
      table_(context.device()) {
  int pilots = 0;
  Stage stage(context, "pilots-" + std::to_string(run_), [&](Fields& fields) {
    fields("pilots", pilots);
    fields("proposal", *this);
  });
  if (!stage.resumed()) {
    add_levels(descent);
    if (!descent.levels.empty()) add_pieces(descent.dead);
    keep_heavier_than(1e-6);
    // Flattened, so that the pilot also explores a mode that the nested run underweighted.
    for (Cluster& component : components_) component.share = std::sqrt(component.share);
    publish();
  }
  for (; pilots < most_pilots && (pilots < 2 || efficiency_ < 0.1); ++pilots) {
    context.safe_point();
    ImportanceDraws draws(context.device());
    append_draws(context, pilot_draws, draws);
    adapt(draws);
  }
  stage.finish();
}

void Proposal::serialize(Fields& fields) {
  fields("stream", stage_);
  fields("efficiency", efficiency_);
  fields("prior_share", prior_share_);
  fields("components", components_);
  if (!fields.restores()) return;
  for (const Cluster& component : components_) fields.require(component.has_dim(dim_));
  log_unit_ = table_.assign(components_);
}

void Proposal::add_levels(const Descent& descent) {
  // Neighbouring levels differ too little to be worth a component each.
  const auto stride = static_cast<std::size_t>(0.7 * std::sqrt(dim_) + 1.1);
  for (std::size_t k = 0; k < descent.levels.size(); k += stride) {
    double mass = 0;
    for (std::size_t j = k; j < std::min(k + stride, descent.levels.size()); ++j) {
      mass += descent.levels[j].mass;
    }
    for (const Cluster& cluster : descent.levels[k].clusters)
      components_.emplace_back(cluster).share *= mass;
  }
}

// Ellipsoids around whole level sets cover the ends of a bent posterior thinly.
void Proposal::add_pieces(const WeightedPoints& dead) {
  const std::vector<double> points = resample_points(dead.points, dead.weights, dim_, 1000 * dim_);
  std::ranges::move(cut_into_pieces(points, dim_, 3), std::back_inserter(components_));
}

Mixture Proposal::mixture() const {
  constexpr double freedom = Mixture::freedom;
  const double log_student_norm = std::lgamma(0.5 * (freedom + dim_)) - std::lgamma(0.5 * freedom) -
                                  0.5 * dim_ * std::log(freedom * std::numbers::pi);
  if (components_.empty()) return {{}, 1, 0, 1};
  const double share = std::clamp(prior_share_, least_prior_share, 0.95);
  const double log_unit = log_unit_ + log_student_norm + std::log1p(-share);
  return {table_.on_device(), share, log_unit, std::max(share * std::exp(-log_unit), 1e-300)};
}

void Proposal::append_draws(RunContext& context, int count, ImportanceDraws& draws) const {
  const i64 first = draws.size();
  draws.points.resize((first + count) * dim_);
  draws.log_weights.resize(first + count);
  draws.log_like.resize(first + count);
  context.run(ImportanceJob{{count, dim_},
                            context.settings.seed,
                            stage_,
                            static_cast<u32>(first),
                            mixture(),
                            draws.points.data() + first * dim_,
                            draws.log_weights.data() + first,
                            draws.log_like.data() + first});
}

void Proposal::adapt(const ImportanceDraws& draws) {
  ++stage_;
  Device& device = draws.points.device();
  Buffer<double> weights(device, draws.size());
  if (normalize(device, span_of(draws.log_weights), weights.data()) == -infinity()) return;
  const double ess = weigh(device, span_of(weights)).kish_ess();
  efficiency_ = ess / weights.size();
  reweigh(draws, weights);
  cover_outliers(draws, weights, ess);
  keep_heavier_than(2e-5);
  publish();
}

// One step of expectation-maximisation on the weights (Cappe et al. 2008). A little of the old
// weight stays, as insurance against the pilot's own noise.
void Proposal::reweigh(const ImportanceDraws& draws, const Buffer<double>& weights) {
  Mixture old = mixture();
  old.components = table_.on_host();
  for (Cluster& component : components_) component.share *= 0.1;
  prior_share_ = 0;
  std::vector<double> terms(size() + pack_size);
  const i64 picks = pilot_draws / 4 + 16 * size();
  const std::vector<double> points = resample_points(draws.points, weights, dim_, picks);
  for (i64 pick = 0; pick < picks; ++pick) {
    for (int k = 0; k < size(); k += pack_size) {
      const Pack pack = old.terms(k, &points[pick * dim_], dim_);
      std::memcpy(&terms[k], &pack, sizeof pack);
    }
    const double scale = 1 / (picks * std::accumulate(terms.begin(), terms.end(), old.prior_term));
    for (int k = 0; k < size(); ++k) components_[k].share += scale * terms[k];
    prior_share_ += scale * old.prior_term;
  }
}

// A draw of far more than the usual weight marks a place that the mixture covers thinly. It gets
// a component of its own, a smaller copy of the nearest.
void Proposal::cover_outliers(const ImportanceDraws& draws, const Buffer<double>& weights,
                              double ess) {
  constexpr double outlying = 20;
  const EllipsoidSet old = table_.on_host();
  if (old.count == 0) return;
  Device& device = weights.device();
  const RowGroups by_weight = divide_at(device, span_of(weights), std::min(outlying / ess, 0.05));
  const std::vector<double> points =
      gather_rows(device, draws.points.data(), dim_, by_weight[1]).download();
  const std::vector<double> shares =
      gather_rows(device, weights.data(), 1, by_weight[1]).download();
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const double* point = &points[i * dim_];
    Cluster added = components_[old.choose_around(point, 0.5, dim_)];
    added.center.assign(point, point + dim_);
    for (double& entry : added.factor) entry *= std::pow(0.2, 1.0 / dim_);
    added.share = shares[i];
    components_.push_back(std::move(added));
  }
}

void Proposal::keep_heavier_than(double least) {
  std::erase_if(components_, [&](const Cluster& each) { return !(each.share > least); });
  std::ranges::stable_sort(components_, std::greater(), &Cluster::share);
  components_.resize(std::min(components_.size(), most_components));
}

void Proposal::publish() {
  double total = 0;
  for (const Cluster& component : components_) total += component.share;
  for (Cluster& component : components_) {
    component.share /= total;
    component.radius = 1;
  }
  log_unit_ = table_.assign(components_);
}

}  // namespace tercet
