#include "host/samplers/gibbs/keeper.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/memory.hpp"
#include "host/stats/chains.hpp"
#include "kernels/reductions/running_sums.hpp"

namespace tercet::linear {
namespace {

// Split R-hat, from the means of the blocks and the variance of the draws.
double rhat_of_blocks(std::span<const double> blocks, int chains, double mean, double variance,
                      i64 length) {
  const std::size_t per_chain = blocks.size() / chains;
  const std::size_t half = per_chain / 2;
  double between = 0;
  for (int chain = 0; chain < chains; ++chain) {
    const std::span<const double> own = blocks.subspan(chain * per_chain, per_chain);
    for (const std::span<const double> part : {own.first(half), own.last(half)})
      between += std::pow(std::reduce(part.begin(), part.end()) / half - mean, 2);
  }
  const double within = variance - between / (2 * chains);
  return within > 0 ? std::sqrt(1 - 2.0 / length + between / (2 * chains - 1) / within)
                    : infinity();
}

// The standard error of the mean of the blocks. An estimate of their correlation adds so much noise
// that the least ESS of many coefficients would be far too low, so it is used only where the
// correlation is more than any of them would show by chance.
double error_of_blocks(std::span<const double> blocks, int chains, double mean, int coefficients) {
  const auto count = static_cast<double>(blocks.size());
  double squares = 0;
  double products = 0;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    squares += std::pow(blocks[k] - mean, 2);
    if (k % (blocks.size() / chains) != 0) products += (blocks[k] - mean) * (blocks[k - 1] - mean);
  }
  const double chance = (1 + std::sqrt(2 * std::log(coefficients))) / std::sqrt(count);
  return products > chance * squares ? summarize_chains(blocks, chains).mcse
                                     : std::sqrt(squares / (count - 1) / count);
}

// The sums lie in the host's memory. `kept` are the thinned draws, and may be empty.
Marginal summarize_running(const RunningSums& sums, int j, int chains, i64 length,
                           std::span<const double> kept) {
  const i64 size = sums.size;
  const i64 block_length = sums.block_length(length);
  const i64 full_blocks = length / block_length;
  double mean = 0;
  std::vector<double> blocks;
  for (i64 chain = 0; chain < chains; ++chain) {
    mean += sums.means[chain * size + j] / chains;
    for (i64 block = 0; block < full_blocks; ++block)
      blocks.push_back(sums.blocks[(chain * sums.blocks_per_chain + block) * size + j] /
                       block_length);
  }
  double squares = 0;
  for (i64 at = j; at < chains * size; at += size)
    squares += sums.squares[at] + length * std::pow(sums.means[at] - mean, 2);
  const double variance = squares / (chains * length - 1);

  // The quantiles, and a bound on the error of the sd, come from the thinned draws.
  Marginal marginal = kept.empty() ? Marginal() : summarize_chains(kept, chains);
  const double of_blocks = std::reduce(blocks.begin(), blocks.end()) / blocks.size();
  marginal.mean = mean;
  marginal.sd = std::sqrt(variance);
  marginal.mcse = error_of_blocks(blocks, chains, of_blocks, sums.size) *
                  std::sqrt(static_cast<double>(full_blocks * block_length) / length);
  marginal.ess_bulk = variance / (marginal.mcse * marginal.mcse);
  marginal.ess_tail = not_applicable;
  marginal.rhat = rhat_of_blocks(blocks, chains, of_blocks, variance, length);
  marginal.tau = chains * length / marginal.ess_bulk;
  return marginal;
}

}  // namespace

Keeper::Keeper(const Regression& model, int chains, i64 most_draws, Device& device)
    : model_(model),
      display_(model, device),
      chains_(chains),
      most_length_(std::max<i64>(most_draws / chains, 16)),
      kept_(static_cast<int>(model.names.size()), chains, 0, 0, device),
      scales_(kept_.dim() - model.size(), chains, 0, 0, device),
      means_(device),
      squares_(device),
      blocks_(device),
      blocks_per_chain_(std::max(16, 128 / chains * 2)) {}

void Keeper::plan(i64 length) {
  planned_ = length;
  if (thinning_ == 1 && length > most_length_) start_sums();
  const i64 before = thinning_;
  while (kept_of(length) > most_length_) thinning_ *= 2;
  require_memory(2.0 * sizeof(double) * kept_.dim() * chains_ * kept_of(length), "the draws",
                 "Lower --draw-memory.");
  if (thinning_ > before) thin(thinning_ / before, kept_of(length));
  if (kept_.length() != kept_of(length)) kept_.resize(kept_of(length));
  if (thinning_ > 1) scales_.resize(length);
}

void Keeper::thin(i64 step, i64 length) {
  Draws thinner(kept_.dim(), chains_, length, 0, kept_.device());
  const i64 count = kept_of(length_);
  kept_.device().for_each(
      i64{kept_.dim()} * chains_,
      ThinDraws{kept_.column(0), kept_.length(), thinner.column(0), length, step, count}, count);
  kept_ = std::move(thinner);
}

RunningSums Keeper::sums() {
  return {model_.size(), blocks_per_chain_, means_.data(), squares_.data(), blocks_.data()};
}

void Keeper::start_sums() {
  Device& device = kept_.device();
  const int size = model_.size();
  means_.reset(i64{chains_} * size);
  squares_.reset(means_.size());
  blocks_.reset(means_.size() * blocks_per_chain_);
  for (Buffer<double>* each : {&means_, &squares_, &blocks_}) each->clear();
  constexpr i64 draws_per_launch = 256;
  for (i64 first = 0; first < length_; first += draws_per_launch) {
    const i64 end = std::min(length_, first + draws_per_launch);
    device.for_each(chains_, SumDraws{kept_.sink(0), sums(), first, end}, size);
  }
  scales_.resize(length_);
  device.for_each(
      i64{scales_.dim()} * chains_,
      ThinDraws{kept_.column(size), kept_.length(), scales_.column(0), length_, 1, length_},
      length_);
}

Keep Keeper::next() {
  fetched_ = {};
  return {display_.display(), model_.shrinkage.power(), length_, thinning_,
          kept_.sink(0),      scales_.sink(0),          sums()};
}

const Draws& Keeper::kept_on_host() {
  if (kept_.device().is_host()) return kept_;
  if (fetched_.length() != kept_.length()) fetched_ = kept_.copy_on_host(kept_.length());
  return fetched_;
}

Draws Keeper::release() && {
  kept_on_host();
  return std::move(kept_.device().is_host() ? kept_ : fetched_);
}

std::vector<Marginal> Keeper::summarize(RunContext& context, bool is_final) {
  plan(length_);
  std::vector<Marginal> marginals(kept_.dim());
  if (thinning_ == 1) {
    Device& device = kept_.device();
    const auto summarize_column = [&](int j) {
      context.check_interrupt();
      marginals[j] = summarize_chains(device, kept_.parameter(j), chains_);
    };
    device.is_host() ? context.pool.for_each(kept_.dim(), summarize_column)
                     : device.share(kept_.dim(), summarize_column);
    return marginals;
  }
  const Draws* kept = is_final ? &kept_on_host() : nullptr;
  const Draws scales = scales_.copy_on_host(scales_.length());
  std::vector<std::vector<double>> copies;
  const auto on_host = [&](Buffer<double>& array) {
    return array.device().is_host() ? array.data() : copies.emplace_back(array.download()).data();
  };
  const RunningSums running = {model_.size(), blocks_per_chain_, on_host(means_), on_host(squares_),
                               on_host(blocks_)};
  const auto summarize_column = [&](int j) {
    const auto draws = kept != nullptr ? kept->parameter(j) : std::span<const double>();
    if (j < model_.size()) return summarize_running(running, j, chains_, length_, draws);
    return summarize_chains(scales.parameter(j - model_.size()), chains_);
  };
  const int per_task = 1 + kept_.dim() / 256;
  context.pool.for_each((kept_.dim() + per_task - 1) / per_task, [&](int task) {
    context.check_interrupt();
    for (int j = task * per_task; j < std::min(kept_.dim(), (task + 1) * per_task); ++j)
      marginals[j] = summarize_column(j);
  });
  return marginals;
}

void Keeper::serialize(Fields& fields) {
  fields("length", length_);
  fields("planned", planned_);
  fields("thinning", thinning_);
  fields.require(length_ >= 0 && length_ <= planned_ && thinning_ >= 1);
  const auto name_draws = [&](Draws& draws, i64 filled, i64 length, std::string_view name) {
    struct Part {
      Draws& draws;
      i64 filled;
      void serialize(Fields& own) { draws.serialize(own, filled); }
    } part = {draws, filled};
    fields(name, part);
    fields.require(part.filled == filled && draws.length() == length);
  };
  name_draws(kept_, kept_of(length_), kept_of(planned_), "kept");
  if (thinning_ == 1) return;
  if (scales_.dim() > 0) name_draws(scales_, length_, planned_, "scales");
  fields("means", means_);
  fields("squares", squares_);
  fields("blocks", blocks_);
  const i64 count = i64{chains_} * model_.size();
  fields.require(means_.size() == count && squares_.size() == count &&
                 blocks_.size() == count * blocks_per_chain_);
}

}  // namespace tercet::linear
