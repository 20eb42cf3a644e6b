#include "host/samplers/chain_block.hpp"

#include <algorithm>

namespace tercet {
namespace {

// Draws `first`, first + thin and so on of each chain go into `to`, from `place` on.
void keep_draws(const Draws& from, i64 first, i64 thin, Draws& to, i64 place) {
  if (first >= from.length()) return;
  const i64 count = (from.length() - first + thin - 1) / thin;
  from.device().for_each(i64{from.dim() + from.traits()} * from.chains(),
                         ThinDraws{from.column(0) + first, from.length(), to.column(0) + place,
                                   to.length(), thin, count},
                         count);
}

}  // namespace

void ChainBlock::clear() {
  draws = Draws(context_.dim(), source_.chains(), 0, source_.traits(), context_.device());
  planned_ = made_ = 0;
  thin_ = 1;
}

void ChainBlock::plan(i64 length) {
  if (draws.length() == 0) clear();
  planned_ = length;
  draws.resize(length / thin_);
  slice_ = std::max<i64>(source_.draws_per_slice(), thin_ > 1 ? 0 : (length - made_) / 64);
}

void ChainBlock::thin_for(i64 length, i64 most_kept, std::span<const Marginal> marginals) {
  const i64 factor = (length / thin_ + most_kept - 1) / most_kept;
  if (factor <= 1) return;
  if (thin_ == 1) {
    summary_.start(marginals, draws.chains());
    summary_.add(draws);
  }
  Draws kept(draws.dim(), draws.chains(), std::max<i64>(1, draws.length() / factor), draws.traits(),
             draws.device());
  keep_draws(draws, factor - 1, factor, kept, 0);
  draws = std::move(kept);
  thin_ *= factor;
}

i64 ChainBlock::next_slice() const {
  constexpr double most_passing_values = 1 << 25;
  const double calls_per_draw = source_.chains() * source_.calls_per_draw();
  double slice = std::min<double>(slice_, context_.calls_per_launch() / calls_per_draw + 1);
  if (thin_ > 1) {
    slice = std::min(
        slice, 1 + most_passing_values / source_.chains() / context_.target.values_per_draw());
  }
  return planned_ - made_ < 2 * static_cast<i64>(slice) ? planned_ - made_
                                                        : static_cast<i64>(slice);
}

void ChainBlock::advance_thinned(i64 count) {
  if (passing_.length() != count)
    passing_ = Draws(draws.dim(), draws.chains(), count, draws.traits(), draws.device());
  source_.advance(static_cast<int>(count), passing_.sink(0));
  summary_.add(passing_);
  keep_draws(passing_, thin_ - 1 - made_ % thin_, thin_, draws, made_ / thin_);
}

void ChainBlock::fill(std::string_view stage) {
  while (made_ < planned_ && (made_ < thin_ || !context_.limit_reached())) {
    const i64 count = next_slice();
    if (thin_ > 1) {
      advance_thinned(count);
    } else {
      source_.advance(static_cast<int>(count), draws.sink(made_));
    }
    made_ += count;
    context_.report(stage, static_cast<double>(made_) / planned_);
  }
  passing_ = {};
  if (made_ < planned_) draws.resize((planned_ = made_) / thin_);
}

std::vector<Marginal> ChainBlock::refined(std::vector<Marginal> marginals) const {
  if (thin_ > 1) summary_.refine(marginals, source_.chains_per_group());
  return marginals;
}

void ChainBlock::serialize(Fields& fields) {
  if (fields.restores() || draws.length() == 0) clear();
  i64 kept = made_ / thin_;
  draws.serialize(fields, kept);
  fields("slice", slice_);
  fields.require(slice_ > 0 && slice_ <= max_stored_values);
  if (fields.has("thin")) fields("thin", thin_);
  if (thin_ == 1) {
    planned_ = draws.length();
    made_ = kept;
    return;
  }
  fields("planned", planned_);
  fields("made", made_);
  fields.require(thin_ > 1 && made_ >= 0 && made_ <= planned_ && kept == made_ / thin_ &&
                 draws.length() == planned_ / thin_);
  summary_.serialize(fields, draws.chains());
}

}  // namespace tercet
