#include "host/linear/keeper.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "host/diagnostics/chains.hpp"
#include "host/memory.hpp"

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

}  // namespace

Keeper::Keeper(const Regression& model, int chains, i64 most_draws)
    : model_(model),
      chains_(chains),
      most_length_(std::max<i64>(most_draws / chains, 16)),
      kept_(static_cast<int>(model.names.size()), chains, 0),
      scales_(kept_.dim() - model.size(), chains, 0),
      blocks_per_chain_(std::max(16, 128 / chains * 2)) {}

void Keeper::plan(i64 length) {
  planned_ = length;
  if (thinning_ == 1 && length > most_length_) start_sums();
  while (kept_of(length) > most_length_) {
    thinning_ *= 2;
    for (i64 row = 0; row < i64{kept_.dim()} * chains_; ++row) {
      double* values = kept_.parameter(0).data() + row * kept_.length();
      for (i64 k = 1; k < kept_of(length_); ++k) values[k] = values[2 * k];
    }
  }
  require_memory(2.0 * sizeof(double) * kept_.dim() * chains_ * kept_of(length), "the draws",
                 "Lower --draw-memory.");
  if (kept_.length() != kept_of(length)) kept_.resize(kept_of(length));
  if (thinning_ > 1) scales_.resize(length);
}

void Keeper::start_sums() {
  const int size = model_.size();
  means_.assign(i64{chains_} * size, 0);
  squares_ = means_;
  blocks_.assign(means_.size() * blocks_per_chain_, 0);
  scales_.resize(length_);
  std::vector<double> coefficients(size);
  for (int chain = 0; chain < chains_; ++chain) {
    for (i64 draw = 0; draw < length_; ++draw) {
      const i64 at = chain * kept_.length() + draw;
      for (int j = 0; j < size; ++j) coefficients[j] = kept_.parameter(j)[at];
      add_to_sums(chain, draw, coefficients);
      for (int k = 0; k < scales_.dim(); ++k)
        scales_.parameter(k)[chain * length_ + draw] = kept_.parameter(size + k)[at];
    }
  }
}

// A chain's blocks merge in pairs whenever they are all full, so their length follows from the
// draw.
void Keeper::add_to_sums(int chain, i64 draw, std::span<const double> coefficients) {
  const i64 size = model_.size();
  const Block blocks = {&blocks_[chain * size * blocks_per_chain_], size, blocks_per_chain_, size};
  const i64 block_length = block_length_for(draw + 1);
  if (draw > 0 && block_length > block_length_for(draw)) {
    for (int block = 0; block < blocks_per_chain_; ++block) {
      for (i64 j = 0; j < size; ++j)
        blocks(j, block) =
            2 * block < blocks_per_chain_ ? blocks(j, 2 * block) + blocks(j, 2 * block + 1) : 0;
    }
  }
  add_multiple(1, coefficients, blocks.column(draw / block_length));
  for (i64 j = 0, at = chain * size; j < size; ++j, ++at) {
    const double deviation = coefficients[j] - means_[at];
    means_[at] += deviation / (draw + 1);
    squares_[at] += deviation * (coefficients[j] - means_[at]);
  }
}

i64 Keeper::block_length_for(i64 length) const {
  return static_cast<i64>(std::bit_ceil<u64>((length + blocks_per_chain_ - 1) / blocks_per_chain_));
}

void Keeper::add(int chain, int draw, std::span<double> coefficients, double sigma,
                 double log_scale) {
  model_.show(coefficients);
  const int size = model_.size();
  const i64 at = length_ + draw;
  const double global = model_.has_global() ? std::exp(model_.shrinkage.power() * log_scale) : 0;
  const double scales[] = {model_.noise.is_free() ? sigma : global, global};
  if (thinning_ > 1) {
    add_to_sums(chain, at, coefficients);
    for (int k = 0; k < scales_.dim(); ++k)
      scales_.parameter(k)[chain * scales_.length() + at] = scales[k];
    if (at % thinning_ != 0) return;
  }
  const DrawSink sink = kept_.sink(at / thinning_);
  for (int j = 0; j < kept_.dim(); ++j)
    sink.write(j, chain, 0, j < size ? coefficients[j] : scales[j - size]);
}

Marginal Keeper::summarize_running(int j, bool is_final) const {
  const i64 size = model_.size();
  const i64 block_length = block_length_for(length_);
  const i64 full_blocks = length_ / block_length;
  double mean = 0;
  std::vector<double> blocks;
  for (i64 chain = 0; chain < chains_; ++chain) {
    mean += means_[chain * size + j] / chains_;
    for (i64 block = 0; block < full_blocks; ++block)
      blocks.push_back(blocks_[(chain * blocks_per_chain_ + block) * size + j] / block_length);
  }
  double squares = 0;
  for (i64 chain = 0; chain < chains_; ++chain)
    squares += squares_[chain * size + j] + length_ * std::pow(means_[chain * size + j] - mean, 2);
  const double variance = squares / (chains_ * length_ - 1);

  // The quantiles, and a bound on the error of the sd, come from the thinned draws.
  Marginal marginal = is_final ? summarize_chains(kept_.parameter(j), chains_) : Marginal();
  const double of_blocks = std::reduce(blocks.begin(), blocks.end()) / blocks.size();
  marginal.mean = mean;
  marginal.sd = std::sqrt(variance);
  marginal.mcse = error_of_blocks(blocks, chains_, of_blocks, model_.size()) *
                  std::sqrt(static_cast<double>(full_blocks * block_length) / length_);
  marginal.ess_bulk = variance / (marginal.mcse * marginal.mcse);
  marginal.ess_tail = not_applicable;
  marginal.rhat = rhat_of_blocks(blocks, chains_, of_blocks, variance, length_);
  marginal.tau = chains_ * length_ / marginal.ess_bulk;
  return marginal;
}

std::vector<Marginal> Keeper::summarize(RunContext& context, bool is_final) {
  plan(length_);
  std::vector<Marginal> marginals(kept_.dim());
  const int per_task = 1 + kept_.dim() / 256;
  context.pool.for_each((kept_.dim() + per_task - 1) / per_task, [&](int task) {
    context.check_interrupt();
    for (int j = task * per_task; j < std::min(kept_.dim(), (task + 1) * per_task); ++j) {
      marginals[j] = thinning_ == 1 ? summarize_chains(kept_.parameter(j), chains_)
                     : j < model_.size()
                         ? summarize_running(j, is_final)
                         : summarize_chains(scales_.parameter(j - model_.size()), chains_);
    }
  });
  return marginals;
}

void Keeper::name_state(Fields& fields) {
  fields("length", length_);
  fields("planned", planned_);
  fields("thinning", thinning_);
  fields.require(length_ >= 0 && length_ <= planned_ && thinning_ >= 1);
  const auto name_draws = [&](Draws& draws, i64 filled, i64 length, std::string_view name) {
    struct Part {
      Draws& draws;
      i64 filled;
      void name_state(Fields& own) { draws.name_state(own, filled); }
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
  const std::size_t count = static_cast<std::size_t>(chains_) * model_.size();
  fields.require(means_.size() == count && squares_.size() == count &&
                 blocks_.size() == count * blocks_per_chain_);
}

}  // namespace tercet::linear
