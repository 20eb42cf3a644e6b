#include "host/samplers/proposal.hpp"

#include <algorithm>
#include <cmath>

#include "host/samplers/stage.hpp"

namespace tercet {
namespace {

constexpr std::size_t most_components = 320;
constexpr int most_attempts = 3;
constexpr int most_pilots = 6;
constexpr int pilot_draws = 4096;

}  // namespace

Proposal::Proposal(RunContext& context, u32 run,
                   const std::function<Components()>& first_components)
    : run_(run), stream_(run << 20), mixture_{context.dim(), 0}, table_(context.device()) {
  int pilots = 0;
  Stage stage(context, "pilots-" + std::to_string(run_), [&](Fields& fields) {
    fields("pilots", pilots);
    fields("proposal", *this);
  });
  if (!stage.resumed()) {
    mixture_.components = first_components();
    // Square roots flatten the shares, so that the pilot also explores a mode that was underrated.
    normalize_shares(1e-6, 0.5);
  }
  for (; pilots < most_pilots && (pilots < 2 || efficiency_ < 0.1); ++pilots) {
    context.safe_point();
    ImportanceSample pilot(context.device());
    add_draws(context, pilot_draws, pilot);
    pilot.normalize_weights();
    adapt(pilot);
  }
  stage.finish();
}

ImportanceSample Proposal::sample(RunContext& context, ImportanceGoal goal) {
  int attempts = 1;
  ImportanceSample sample(context.device());
  Stage stage(context, "importance-" + std::to_string(run_), [&](Fields& fields) {
    fields("attempts", attempts);
    fields("wanted", sample.planned_draws);
    fields("proposal", *this);
    fields("points", sample.points);
    fields("log_weights", sample.log_weights);
    fields("log_like", sample.log_like);
    fields.require(sample.points.size() == sample.size() * context.dim() &&
                   sample.log_like.size() == sample.size());
  });
  for (;; ++attempts) {
    draw_by_importance(
        context, goal, sample, [&](int count) { add_draws(context, count, sample); },
        [&] { return context.limit_reached(); });
    if (!sample.is_uneven || attempts >= most_attempts || context.limit_reached()) break;
    adapt(sample);
    sample = ImportanceSample(context.device());
  }
  stage.finish();
  return sample;
}

void Proposal::serialize(Fields& fields) {
  fields("stream", stream_);
  fields("efficiency", efficiency_);
  fields("prior_share", mixture_.prior_share);
  fields("components", mixture_.components);
  if (!fields.restores()) return;
  for (const Cluster& each : mixture_.components) fields.require(each.has_dim(mixture_.dim));
  upload();
}

void Proposal::add_draws(RunContext& context, int count, ImportanceSample& sample) const {
  const auto first = static_cast<u32>(sample.size());
  context.run(ImportanceJob{{count, mixture_.dim},
                            context.settings.seed,
                            stream_,
                            first,
                            on_device_,
                            extend(sample.points, i64{count} * mixture_.dim),
                            extend(sample.log_weights, count),
                            extend(sample.log_like, count)});
}

void Proposal::adapt(const ImportanceSample& sample) {
  ++stream_;
  if (sample.ess == 0) return;
  efficiency_ = sample.ess / sample.size();
  if (size() == 0) return;
  const int dim = mixture_.dim;
  fit_shares(mixture_, sample.resample(pilot_draws / 4 + 16 * static_cast<i64>(size())));

  // A draw of 20 times the usual weight marks a place that the mixture covers thinly. It gets a
  // copy of the nearest component, with a fifth of the volume.
  Device& device = sample.points.device();
  const RowGroups by_weight =
      divide_at(device, span_of(sample.weights), std::min(20 / sample.ess, 0.05));
  const auto points = gather_rows(device, sample.points.data(), dim, by_weight[1]).download();
  const auto shares = gather_rows(device, sample.weights.data(), 1, by_weight[1]).download();
  const Components old = mixture_.components;
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const auto point = std::span(points).subspan(k * dim, dim);
    mixture_.components.push_back(moved_copy(old[nearest_component(old, point).component], point,
                                             std::pow(0.2, 1.0 / dim), shares[k]));
  }
  normalize_shares(2e-5, 1);
}

void Proposal::normalize_shares(double least, double power) {
  Components& components = mixture_.components;
  std::erase_if(components, [&](const Cluster& each) { return !(each.share > least); });
  std::ranges::stable_sort(components, std::greater(), &Cluster::share);
  components.resize(std::min(components.size(), most_components));
  double total = 0;
  for (Cluster& each : components) total += each.share = std::pow(each.share, power);
  for (Cluster& each : components) {
    each.share /= total;
    each.radius = 1;
  }
  upload();
}

void Proposal::upload() {
  mixture_.prior_share = std::clamp(mixture_.prior_share, 0.05, 0.95);
  on_device_ = mixture_.upload(table_);
}

}  // namespace tercet
