#include "host/samplers/running_summary.hpp"

#include <cmath>

#include "host/samplers/outputs.hpp"
#include "host/stats/mixing.hpp"

namespace tercet {
namespace {

// Of z, from the sums of GroupScatter.
struct RunningMoments {
  RunningMoments(const double* sums, double groups)
      : mean(sums[GroupScatter::m] / groups),
        variance(sums[GroupScatter::q] / groups - mean * mean) {
    const auto covariance = [&](int both, int one, int other) {
      return (sums[both] - sums[one] * sums[other] / groups) / (groups - 1) / groups;
    };
    using enum GroupScatter::Term;
    mean_error2 = covariance(mm, m, m);
    // By the delta method, since the variance is q - m^2.
    variance_error2 =
        covariance(qq, q, q) - 4 * mean * covariance(mq, m, q) + 4 * mean * mean * mean_error2;
  }

  double mean;
  double variance;
  double mean_error2;
  double variance_error2;
};

}  // namespace

void RunningSummary::start(std::span<const Marginal> rough, int chains) {
  chains_ = chains;
  length_ = 0;
  scales_.clear();
  for (int i = 0; const Marginal& marginal : rough) {
    const Prior* prior = i < context_.dim() ? &context_.target.parameters[i].prior : nullptr;
    scales_.push_back({marginal.q50, marginal.sd > 0 ? 1 / marginal.sd : 1,
                       prior != nullptr && prior->periodic ? prior->scale : 0});
    ++i;
  }
  device_scales_.assign(scales_);
  sums_.reset(2 * std::ssize(scales_) * chains);
  sums_.clear();
}

void RunningSummary::add(const Draws& draws) {
  Device& device = context_.device();
  i64 column = 0;
  const auto add_columns = [&](const double* values, i64 count) {
    device.for_each(
        count * chains_,
        AddToRunningSums{values, draws.length(), chains_, device_scales_.data() + column,
                         sums_.data() + 2 * column * chains_},
        draws.length());
    column += count;
  };
  add_columns(draws.column(0), draws.dim());
  if (column < std::ssize(scales_)) {
    const Draws outputs = compute_outputs(context_, draws);
    for (int i = 0; i < outputs.dim(); ++i) {
      if (context_.target.outputs[i].is_parameter) add_columns(outputs.column(i), 1);
    }
  }
  length_ += draws.length();
}

void RunningSummary::refine(std::span<Marginal> marginals, int chains_per_group) const {
  const auto scatter_of = [&](int per_group) {
    return reduce(context_.device(), std::ssize(scales_), chains_ / per_group,
                  GroupScatter{{}, sums_.data(), chains_, per_group, 1.0 * length_});
  };
  const int groups = chains_ / chains_per_group;
  const std::vector<double> of_chains = scatter_of(1);
  const std::vector<double> of_groups = groups < chains_ ? scatter_of(chains_per_group) : of_chains;
  for (std::size_t i = 0; i < scales_.size(); ++i) {
    RunningMoments z(&of_chains[i * GroupScatter::terms], chains_);
    const RunningMoments grouped(&of_groups[i * GroupScatter::terms], groups);
    // Chains that remember their common start are not independent, but their superchains are.
    if (diagnostics::groups_scatter_more(grouped.mean_error2 / z.mean_error2, groups)) z = grouped;
    if (!(z.mean_error2 > 0 && z.variance > 0)) continue;
    const double scale = 1 / scales_[i].inverse_scale;
    Marginal& marginal = marginals[i];
    double offset = scales_[i].origin + scale * z.mean - marginal.q50;
    // The kept draws may have been unrolled to another turn since.
    if (scales_[i].period > 0) offset = std::remainder(offset, scales_[i].period);
    marginal.mean = marginal.q50 + offset;
    marginal.sd = scale * std::sqrt(z.variance);
    marginal.mcse = scale * std::sqrt(z.mean_error2);
    marginal.mcse_sd = scale * std::sqrt(std::max(0.0, z.variance_error2) / z.variance) / 2;
    marginal.ess_bulk = z.variance / z.mean_error2;
  }
}

void RunningSummary::serialize(Fields& fields, int chains) {
  chains_ = chains;
  fields("running_length", length_);
  fields("running_scales", scales_);
  fields("running_sums", sums_);
  if (!fields.restores()) return;
  fields.require(scales_.size() == context_.target.judged_names().size() &&
                 sums_.size() == 2 * std::ssize(scales_) * chains);
  device_scales_.assign(scales_);
}

}  // namespace tercet
