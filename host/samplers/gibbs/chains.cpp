#include "host/samplers/gibbs/chains.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/base/watch.hpp"
#include "host/samplers/chain_run.hpp"

namespace tercet::linear {
namespace {

// In the checkpoints of release 0.1.0, the part that says how many draws followed warm-up.
struct FormerDraws {
  i64 length = 0;

  void serialize(Fields& fields) { fields("length", length); }
};

}  // namespace

Result GibbsChains::run() {
  const int step = draws_per_step();
  warmup_ = (i64{context_.settings.warmup.value_or(usual_warmup())} + step - 1) / step * step;
  Result result = run_chains(context_, "gibbs", *this, context_.settings.draws);
  result.method = fmt::format("{} chains of {} warm-up + {} draws, ", chains(), warmed_, sampled_);
  result.statistics = {{"iterations", static_cast<double>(chains() * (warmed_ + sampled_))},
                       {"thinning", std::fmax(1, result.statistic("thinning"))}};
  describe(result);
  return result;
}

std::optional<ShownDraws> GibbsChains::shown_draws() const {
  return ShownDraws{model_.names, device_, draws_per_step(), model_.back_transform().scale_count(),
                    ess_target(context_.target, context_.settings)};
}

void GibbsChains::serialize(Fields& fields) {
  serialize_states(fields);
  fields("warmup", warmup_);
  fields("warmed", warmed_);
  if (fields.has("sampled")) return fields("sampled", sampled_);
  // The former draws count as warm-up, so that no random number is used twice.
  FormerDraws former;
  fields("draws", former);
  warmed_ += former.length;
}

void GibbsChains::warm_up() {
  while (sampled_ == 0 && warmed_ < warmup_ && !context_.limit_reached()) {
    const auto draws = static_cast<int>(std::min<i64>(warmup_ - warmed_, draws_per_slice()));
    make_draws(warmed_, draws, {});
    warmed_ += draws;
    context_.report("warm-up", static_cast<double>(warmed_) / warmup_);
  }
}

void GibbsChains::advance(int draws, const DrawSink& sink) {
  if (sampled_ > 0) lift_deadline();
  make_draws(warmed_ + sampled_, draws, sink);
  sampled_ += draws;
}

double GibbsChains::first_length(double ess_per_chain) const {
  return std::max(64.0, ess_per_chain / 4);
}

// The least ESS of thousands of coefficients is far too low in short chains, so those grow slowly.
double GibbsChains::growth(double shortfall, const Worst& /*worst*/, i64 length) const {
  const bool is_noisy = length < 512 && model_.names.size() > most_narrow_coefficients;
  return std::clamp(1.05 * shortfall, 1.15, is_noisy ? 1.25 : 8);
}

}  // namespace tercet::linear
