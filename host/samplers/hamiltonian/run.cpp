#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/samplers/chain_run.hpp"
#include "host/samplers/hamiltonian/run.hpp"
#include "host/samplers/hamiltonian/warmup.hpp"
#include "host/samplers/running_summary.hpp"

namespace tercet {
namespace {

constexpr int default_max_depth = 10;
constexpr double most_values_of_hmc = 1 << 24;
constexpr int classic_chains = 4;
constexpr int classic_draws = 2000;
constexpr std::array raised_targets = {0.9, 0.95, 0.99};

class HamiltonianSource final : public ChainSource {
 public:
  HamiltonianSource(RunContext& context, int count, Sampler sampler)
      : settings_(context.settings),
        is_named_(sampler != Sampler::automatic),
        on_host_(context.device().is_host()),
        max_depth_(settings_.max_depth.value_or(default_max_depth)),
        chains_(context, count),
        warmup_(context, chains_, max_depth_, sampler),
        traits_(context.keeps_details() ? trait_count : 1) {}

  int chains() const override { return chains_.full_count(); }
  int chains_per_group() const override { return chains_.per_superchain(); }
  // A GPU's launch lasts as long as its slowest chain, and longer slices even the chains out.
  int draws_per_slice() const override { return on_host_ ? ChainSource::draws_per_slice() : 128; }
  int traits() const override { return traits_; }
  // A run that did not ask for HMC keeps all the draws that NUTS would have.
  std::optional<double> most_kept_values() const override {
    if (!chains_.is_hmc()) return std::nullopt;
    return is_named_ ? most_values_of_hmc : 0.5 * max_stored_values;
  }
  double calls_per_draw() const override { return warmup_.gradients_per_draw(); }
  void warm_up() override { warmup_.run(); }

  void serialize(Fields& fields) override {
    fields("chains", chains_);
    fields("warmup", warmup_);
    fields("draws_tallied", draws_);
    fields("acceptance_sum", total_.acceptance);
    fields("gradients", total_.gradients);
    fields("divergences", total_.divergences);
    fields("depth_limit_hits", total_.depth_limit_hits);
  }

  void advance(int draws, const DrawSink& sink) override {
    const ChainTally tally = chains_.advance(draws, {max_depth_}, sink);
    total_.acceptance += tally.acceptance;
    total_.gradients += tally.gradients;
    total_.divergences += tally.divergences;
    total_.depth_limit_hits += tally.depth_limit_hits;
    draws_ += 1.0 * draws * chains();
  }

  bool retune() override {
    if (settings_.classic || settings_.target_accept) return false;
    const auto* higher = std::ranges::upper_bound(raised_targets, warmup_.target_accept());
    const bool can_raise = higher != raised_targets.end();
    // At the first target, or beyond a curve's fit, even rare divergences mark a tail that chains
    // enter too seldom.
    const bool is_strict = higher == raised_targets.begin() || warmup_.is_curved();
    // In chains that mix slowly each divergence stands for many draws, so those count by their
    // worth.
    const double worth = std::min(1.0, 2 * settings_.ess_target() / draws_);
    const bool fails = diverges(is_strict ? std::min(0.1, worth) : worth);
    const bool may_drop = warmup_.is_curved() && !settings_.metric;
    if (chains_.is_hmc() && !is_named_ && fails &&
        (!can_raise || *higher == raised_targets.back())) {
      // Where the scale changes that much, each trajectory needs a length of its own.
      warmup_.drop_hmc(can_raise ? *higher : warmup_.target_accept());
    } else if (may_drop && fails && can_raise && *higher == raised_targets.back()) {
      // A curve that needs such short steps is so far off in some tail that chains would miss it.
      warmup_.drop_curve(*higher);
    } else if (may_drop && stalls()) {
      warmup_.drop_curve(warmup_.target_accept());
    } else if (fails && can_raise) {
      warmup_.retarget(*higher);
    } else {
      return false;
    }
    total_ = {};
    draws_ = 0;
    return true;
  }

  void describe(Result& result) {
    const auto length = static_cast<int>(std::lround(draws_ / chains()));
    const int warmup = chains_.iterations_done() - length;
    result.method = fmt::format("{} chains of {} warm-up + {} draws, {} metric", chains(), warmup,
                                length, metric_names[static_cast<int>(chains_.metric_kind())]);
    if (chains_per_group() > 1)
      result.method += fmt::format(", in {} superchains", chains() / chains_per_group());
    result.sampler =
        chains_.is_hmc() || settings_.sampler == Sampler::hmc ? Sampler::hmc : Sampler::nuts;
    result.step_sizes.assign(chains_.step_sizes().begin(), chains_.step_sizes().end());
    // Rounded, since the last bits of its sum depend on how the draws were sliced.
    const double acceptance = std::round(1e6 * total_.acceptance / draws_) / 1e6;
    result.statistics.insert(result.statistics.begin(),
                             {{"acceptance", acceptance},
                              {"target_accept", warmup_.target_accept()},
                              {"step_size", chains_.step_sizes()[0]},
                              {"gradients_per_draw", total_.gradients / draws_},
                              {"divergences", static_cast<double>(total_.divergences)},
                              {"warmup", static_cast<double>(warmup)},
                              {"max_depth", static_cast<double>(max_depth_)},
                              {"depth_limit_hits", static_cast<double>(total_.depth_limit_hits)}});
    if (chains_.is_hmc())
      result.statistics.push_back({"trajectory_length", chains_.trajectory_length()});
    judge_divergences(total_.divergences, draws_, remedy_for_divergences(), result.findings);
    if (settings_.metric == MetricKind::curved && !warmup_.is_curved())
      result.notes.emplace_back("The warm-up's draws were too few to fit a curve. Raise --warmup.");
    if (stalls()) {
      result.notes.push_back(
          fmt::format("{:.0f}% of the trajectories stopped at --max-depth {}, which slows mixing.",
                      100 * total_.depth_limit_hits / draws_, max_depth_));
    }
  }

 private:
  Remedy remedy_for_divergences() const {
    if (warmup_.target_accept() >= raised_targets.back()) return Remedy::other_sampler;
    const bool may_help = warmup_.can_curve() && !warmup_.is_curved() && !settings_.classic;
    return may_help ? Remedy::curved_metric : Remedy::usual;
  }

  bool stalls() const { return total_.depth_limit_hits > 0.01 * draws_; }

  bool diverges(double share_of_limit = 1) const {
    return tercet::diverges(total_.divergences, draws_, share_of_limit);
  }

  const Settings& settings_;
  bool is_named_;
  bool on_host_;
  int max_depth_;
  HamiltonianChains chains_;
  Warmup warmup_;
  int traits_;
  ChainTally total_;
  double draws_ = 0;
};

void check_stayed(const StartingMode& mode, Result& result) {
  result.notes.emplace_back(
      "The chains started in one mode, and the result describes that mode alone.");
  for (std::size_t i = 0; i < mode.center.size(); ++i) {
    if (std::abs(result.marginals[i].mean - mode.center[i]) < 3 * mode.sd[i]) continue;
    result.findings.push_back({Rule::left_starting_mode});
    return;
  }
}

}  // namespace

Result run_hamiltonian(RunContext& context, Sampler sampler) {
  const Settings& settings = context.settings;
  const bool will_thin =
      sampler == Sampler::hmc && !settings.draws &&
      settings.ess_target() * context.target.values_per_draw() > most_values_of_hmc;
  const int chains = settings.chains.value_or(
      settings.classic
          ? classic_chains
          : chains_for_target(context, 1500, will_thin ? fewest_summarized_chains : 32));
  const std::optional<int> length = fixed_length(settings, classic_draws);
  require_storable(context, chains, length);
  HamiltonianSource source(context, chains, sampler);
  Result result = run_chains(context, "nuts", source, length);
  source.describe(result);
  if (settings.start) check_stayed(*settings.start, result);
  return result;
}

}  // namespace tercet
