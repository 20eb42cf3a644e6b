#include "host/samplers/running_summary.hpp"

#include <cmath>
#include <numeric>

#include "host/samplers/outputs.hpp"
#include "host/stats/chains.hpp"
#include "host/stats/mixing.hpp"

namespace tercet {
namespace {

// The mean and variance of z and their squared errors, from the sums of GroupScatter.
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

// Split R-hat of chains of `length` draws: the variance between half chains comes from the batch
// means, which are given less their own mean, and the rest of the draws' `variance` lies within.
double split_rhat(std::span<const double> batches, int chains, double variance, i64 length) {
  const std::size_t per_chain = batches.size() / chains;
  const std::size_t half = per_chain / 2;
  double between = 0;
  for (int chain = 0; chain < chains; ++chain) {
    const std::span<const double> own = batches.subspan(chain * per_chain, per_chain);
    for (const std::span<const double> part : {own.first(half), own.last(half)})
      between += std::pow(std::reduce(part.begin(), part.end()) / half, 2);
  }
  const double within = variance - between / (2 * chains);
  return within > 0 ? std::sqrt(1 - 2.0 / length + between / (2 * chains - 1) / within)
                    : infinity();
}

// The standard error of the mean of centred batch means. An estimate of their autocorrelation adds
// so much noise that the least ESS of many columns would be far too low, so it is used only where
// the correlation is more than any of the columns would show by chance.
double batch_means_error(std::span<const double> batches, int chains, std::size_t columns) {
  const auto count = static_cast<double>(batches.size());
  double squares = 0;
  double products = 0;
  for (std::size_t k = 0; k < batches.size(); ++k) {
    squares += batches[k] * batches[k];
    if (k % (batches.size() / chains) != 0) products += batches[k] * batches[k - 1];
  }
  const double chance = (1 + std::sqrt(2 * std::log(columns))) / std::sqrt(count);
  return products > chance * squares ? summarize_chains(batches, chains).mcse
                                     : std::sqrt(squares / (count - 1) / count);
}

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
  sums_.reset((batches_ + 1) * std::ssize(scales_) * chains);
  sums_.clear();
}

void RunningSummary::add(const Draws& draws) {
  i64 column = 0;
  const auto add_columns = [&](const double* values, i64 count) {
    sums_.device().for_each(
        count * chains_,
        AddToRunningSums{values, draws.length(), chains_, device_scales_.data() + column,
                         sums_.data() + (batches_ + 1) * column * chains_, batches_, length_},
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

void RunningSummary::refine_by_batches(std::span<Marginal> marginals) const {
  const std::vector<double> fetched =
      sums_.device().is_host() ? std::vector<double>() : sums_.download();
  const double* sums = fetched.empty() ? sums_.data() : fetched.data();
  const i64 batch_length = i64{1} << log2_batch_length(length_, batches_);
  const i64 full = length_ / batch_length;
  const double count = 1.0 * chains_ * length_;
  context_.pool.for_each(static_cast<int>(marginals.size()), [&](int i) {
    double mean = 0;
    double squares = 0;
    std::vector<double> batches(chains_ * full);
    for (int chain = 0; chain < chains_; ++chain) {
      const double* own = sums + (i64{i} * chains_ + chain) * (batches_ + 1);
      mean += std::reduce(own, own + batches_) / count;
      squares += own[batches_];
      for (i64 k = 0; k < full; ++k) batches[chain * full + k] = own[k] / batch_length;
    }
    const double center = std::reduce(batches.begin(), batches.end()) / batches.size();
    for (double& batch : batches) batch -= center;
    const double variance = (squares - count * mean * mean) / (count - 1);
    const double error = batch_means_error(batches, chains_, marginals.size()) *
                         std::sqrt(1.0 * full * batch_length / length_);
    Marginal& marginal = marginals[i];
    marginal.mean = scales_[i].origin + mean / scales_[i].inverse_scale;
    marginal.sd = std::sqrt(variance) / scales_[i].inverse_scale;
    marginal.mcse = error / scales_[i].inverse_scale;
    marginal.ess_bulk = variance / (error * error);
    marginal.ess_tail = not_applicable;
    marginal.rhat = split_rhat(batches, chains_, variance, length_);
    marginal.tau = count / marginal.ess_bulk;
  });
  excuse_constant_outputs(context_.dim(), marginals);
}

void RunningSummary::refine(std::span<Marginal> marginals, int chains_per_group) const {
  if (batches_ > 1) return refine_by_batches(marginals);
  const auto scatter_of = [&](int per_group) {
    return reduce(sums_.device(), std::ssize(scales_), chains_ / per_group,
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

void RunningSummary::serialize(Fields& fields, int chains, i64 columns) {
  chains_ = chains;
  fields("running_length", length_);
  fields("running_scales", scales_);
  fields("running_sums", sums_);
  if (!fields.restores()) return;
  fields.require(std::ssize(scales_) == columns &&
                 sums_.size() == (batches_ + 1) * columns * chains);
  device_scales_.assign(scales_);
}

}  // namespace tercet
