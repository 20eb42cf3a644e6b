#include "host/inference/mapping.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/samplers/grid/scan.hpp"
#include "host/samplers/nested/nested_run.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/strata.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr int most_parameters = 12;
constexpr double search_ess = 4000;
constexpr double lightest_missed_mode = 1e-3;
// So that it shares no random numbers with a nested run of the same seed.
constexpr u32 search_run = 4000;

// The weight of lighter modes that the draws lack goes into the errors of the weights.
void check_modes(const Target& target, const PointCloud& reference, double run_ess,
                 Result& result) {
  const ModeMap map(target, reference);
  if (map.label_count() == 1) return;
  const PointCloud draws = result.draws.cloud();
  const std::vector<double> shares = shares_by_label(draws, map.label(draws));
  double unseen = 0;
  for (const Mode& mode : map.summarize(reference)) {
    if (shares[mode.label] > 0.25 * mode.weight) continue;
    unseen += mode.weight;
    if (mode.weight - 2 * mode.weight_err < std::max(lightest_missed_mode, 10 / run_ess)) continue;
    Finding finding = {Rule::missed_mode,    "",          mode.weight,
                       lightest_missed_mode, mode.center, target.names()};
    finding.figures.resize(std::min(target.dim(), 3));
    finding.words.resize(finding.figures.size());
    result.findings.push_back(std::move(finding));
    return;
  }
  for (Mode& mode : result.modes)
    mode.weight_err = std::hypot(mode.weight_err, unseen * mode.weight);
}

// Compares the mass in the tenths of each parameter's posterior, which also shows a missed spike.
void check_deciles(const Target& target, const Draws& reference, double run_ess, Result& result) {
  constexpr int bins = 10;
  const double reference_ess = weigh(reference.device(), reference.weights()).kish_ess();
  const double error = std::sqrt(0.09 * (1 / run_ess + 2 / reference_ess));
  Draws some =
      reference.take(list_of(spread_rows(reference.cloud(), static_cast<i64>(search_ess))));
  const PointCloud draws = result.draws.cloud();
  for (int i = 0; i < target.dim(); ++i) {
    const std::span<double> sorted = some.parameter(i);
    std::ranges::sort(sorted);
    std::array<double, bins - 1> edges = {};
    for (int bin = 1; bin < bins; ++bin) edges[bin - 1] = sorted[bin * sorted.size() / bins];
    const auto [least, most] = std::ranges::minmax(
        shares_by_label(draws, label_by_edges(*draws.device, draws.parameters[i], edges)));
    if (std::max(most - 0.1, 0.1 - least) < 6 * error) continue;
    result.findings.push_back(
        {Rule::deciles, target.parameters[i].name, most - 0.1 > 0.1 - least ? most : least, 0.1});
    return;
  }
}

}  // namespace

std::shared_ptr<JumpProposal> map_posterior(RunContext& context) {
  if (!context.target.is_proper() || context.dim() > most_parameters) return nullptr;
  const NestedRun run =
      sample_nested(context, {.live_points = 1000, .dlogz = 0.1, .run = search_run});
  const Scan scan = scan_for_peaks(context);
  JumpProposal search = {
      Proposal(context, search_run, [&] { return components_of(run, context.dim(), scan.peaks); }),
      run.dead.findings.empty() ? scan.findings : run.dead.findings};
  if (search.findings.empty()) {
    const Draws dead = run.dead.to_draws(context.target);
    search.has_one_mode = ModeMap(context.target, dead.cloud()).label_count() == 1;
  }
  return std::make_shared<JumpProposal>(std::move(search));
}

void check_against(JumpProposal& mapped, RunContext& context, Result& result) {
  result.findings = mapped.findings;
  if (!result.findings.empty()) return;
  const ImportanceSample fresh = mapped.proposal.sample(context, {search_ess});
  result.findings = fresh.findings;
  if (!result.findings.empty() || fresh.ess == 0) return;

  const Draws reference = fresh.to_draws(context.target);
  const double run_ess =
      std::min<double>(Worst(result.marginals).ess_bulk.value, result.draws.count());
  check_modes(context.target, reference.cloud(), run_ess, result);
  if (fresh.is_uneven || !result.findings.empty()) return;
  // The unit cube cannot resolve a normal prior's far tail, so there the search is no reference.
  if (!pressed_into_tails(context.target, fresh).empty()) return;
  check_deciles(context.target, reference, run_ess, result);
  const double error = std::hypot(result.log_z_err, fresh.log_z_err);
  if (result.findings.empty() && fresh.log_z - result.log_z > 5 * error + 1e-3) {
    result.findings.push_back({Rule::independent_evidence, "", result.log_z, fresh.log_z});
  }
}

}  // namespace tercet
