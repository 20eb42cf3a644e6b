#include "host/samplers/chain_block.hpp"

#include <algorithm>

#include "host/base/memory.hpp"
#include "host/samplers/chain_summary.hpp"

namespace tercet {
namespace {

// Draws `first`, first + thin and so on of each chain go into `to`, from `place` on. If `to` has
// fewer columns, it takes the last ones.
void keep_draws(const Draws& from, i64 first, i64 thin, Draws& to, i64 place) {
  if (first >= from.length()) return;
  const i64 count = (from.length() - first + thin - 1) / thin;
  const int columns = to.dim() + to.traits();
  from.device().for_each(i64{columns} * from.chains(),
                         ThinDraws{from.column(from.dim() + from.traits() - columns) + first,
                                   from.length(), to.column(0) + place, to.length(), thin, count},
                         count);
}

struct FilledDraws {
  Draws& draws;
  i64 filled;

  void serialize(Fields& fields) { draws.serialize(fields, filled); }
};

}  // namespace

void ChainBlock::clear() {
  const std::optional<ShownDraws> shown = source_.shown_draws();
  draws = Draws(shown ? static_cast<int>(shown->names.size()) : context_.dim(), source_.chains(), 0,
                source_.traits(), shown ? *shown->device : context_.device());
  planned_ = made_ = 0;
  thin_ = 1;
}

i64 ChainBlock::whole_steps(i64 count) const {
  const std::optional<ShownDraws> shown = source_.shown_draws();
  return shown ? (count + shown->per_step - 1) / shown->per_step * shown->per_step : count;
}

void ChainBlock::plan(i64 length) {
  if (draws.length() == 0) clear();
  planned_ = whole_steps(length);
  const i64 kept = planned_ / thin_;
  if (source_.shown_draws())
    require_memory(2.0 * sizeof(double) * draws.dim() * draws.chains() * kept, "the draws",
                   "Lower --draw-memory.");
  draws.resize(kept);
  if (thin_ > 1) unthinned_.resize(planned_);
  slice_ = std::max<i64>(source_.draws_per_slice(), thin_ > 1 ? 0 : (length - made_) / 64);
}

// Shown draws may be too wide to keep enough for R-hat, so they are summed in 128 batches or more.
void ChainBlock::prepare_sums() {
  const std::optional<ShownDraws> shown = source_.shown_draws();
  summary_.emplace(context_, draws.device(), shown ? std::max(16, 128 / draws.chains() * 2) : 1);
  unthinned_ = Draws(shown ? shown->unthinned : 0, draws.chains(), made_, 0, draws.device());
}

void ChainBlock::add_to_sums(const Draws& more, i64 place) {
  summary_->add(more);
  keep_draws(more, 0, 1, unthinned_, place);
}

void ChainBlock::thin_for(i64 length, i64 most_kept, std::span<const Marginal> marginals) {
  const i64 factor = (whole_steps(length) / thin_ + most_kept - 1) / most_kept;
  if (factor <= 1) return;
  if (thin_ == 1) {
    std::vector<Marginal> rough(marginals.begin(), marginals.end());
    if (rough.empty()) {
      const Draws first = draws.copy_on_host(1);
      for (int i = 0; i < first.dim(); ++i) rough.push_back({.q50 = *first.column(i)});
    }
    prepare_sums();
    summary_->start(rough, draws.chains());
    add_to_sums(draws, 0);
  }
  Draws kept(draws.dim(), draws.chains(), std::max<i64>(1, draws.length() / factor), draws.traits(),
             draws.device());
  keep_draws(draws, factor - 1, factor, kept, 0);
  draws = std::move(kept);
  thin_ *= factor;
}

i64 ChainBlock::next_slice() const {
  // A CPU makes shown draws so fast that the slice of a thinned run must stay in its cache.
  const double most_passing_values =
      source_.shown_draws() && draws.device().is_host() ? 1 << 19 : 1 << 25;
  const double calls_per_draw = source_.chains() * source_.calls_per_draw();
  double most = source_.shown_draws()
                    ? source_.draws_per_slice()
                    : std::min<double>(slice_, context_.calls_per_launch() / calls_per_draw + 1);
  if (thin_ > 1) {
    most = std::min(most,
                    1 + most_passing_values / source_.chains() / context_.target.values_per_draw());
  }
  const i64 slice = whole_steps(static_cast<i64>(most));
  return planned_ - made_ < 2 * slice ? planned_ - made_ : slice;
}

void ChainBlock::advance_thinned(i64 count) {
  if (passing_.length() != count)
    passing_ = Draws(draws.dim(), draws.chains(), count, draws.traits(), draws.device());
  source_.advance(static_cast<int>(count), passing_.sink(0));
  add_to_sums(passing_, made_);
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
  if (thin_ == 1) return marginals;
  summary_->refine(marginals, source_.chains_per_group());
  std::ranges::copy(summarize_columns(context_, unthinned_.copy_on_host(made_)),
                    marginals.end() - unthinned_.dim());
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
  if (fields.restores()) prepare_sums();
  summary_->serialize(
      fields, draws.chains(),
      source_.shown_draws() ? draws.dim() : std::ssize(context_.target.judged_names()));
  if (unthinned_.dim() == 0) return unthinned_.resize(planned_);
  FilledDraws whole = {unthinned_, made_};
  fields("unthinned", whole);
  fields.require(whole.filled == made_ && unthinned_.length() == planned_);
}

}  // namespace tercet
