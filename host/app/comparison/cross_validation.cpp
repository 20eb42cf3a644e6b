#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/app/cli/text.hpp"
#include "host/app/comparison/model_comparison.hpp"
#include "host/base/refuse.hpp"

namespace tercet {
namespace {

// The ESS of the mean over the count of draws, averaged over the parameters.
double relative_efficiency(const RunRecord& run, i64 draws) {
  if (run.chains_per_group == 0) return 1;
  double sum = 0;
  int count = 0;
  for (const Marginal& marginal : run.marginals) {
    const double ess =
        marginal.mcse > 0 ? std::pow(marginal.sd / marginal.mcse, 2) : marginal.ess_bulk;
    if (!(ess > 0 && marginal.q95 > marginal.q05)) continue;
    sum += ess;
    ++count;
  }
  const double efficiency = count > 0 ? sum / count / static_cast<double>(draws) : 1;
  // A thinned run's ESS is that of more draws than it kept.
  return run.diagnostic("thinning") > 1 ? std::min(efficiency, 1.0) : efficiency;
}

// Returns how many observations have ratios whose tail is too heavy.
std::size_t judge_ratios(const RunRecord& run, const Loo& loo, Verdict& verdict) {
  constexpr std::size_t most_named = 5;
  std::vector<std::size_t> numbers(loo.pareto_k.size());
  std::iota(numbers.begin(), numbers.end(), 1);
  const auto k_of = [&](std::size_t number) { return loo.pareto_k[number - 1]; };
  std::erase_if(numbers, [&](std::size_t number) { return k_of(number) <= loo.good_k; });
  if (numbers.empty()) return 0;
  std::ranges::stable_sort(numbers, std::greater(), k_of);
  verdict.findings.push_back({Rule::unreliable_run, "", k_of(numbers[0]), loo.good_k});
  verdict.name = verdict_of(verdict.findings);
  verdict.reasons.push_back(fmt::format(
      "In {}, Pareto k is above {:.2f} for {} of {} observations, and up to {:.2f}. From the "
      "worst, and counted from 1: {}.",
      run.folder, loo.good_k, numbers.size(), loo.pareto_k.size(), k_of(numbers[0]),
      fmt::join(std::span(numbers).first(std::min(numbers.size(), most_named)), ", ")));
  const std::string advice =
      "Such an observation moves the fit so far that its elpd is probably too high. Check it, "
      "allow for outliers in the likelihood, or fit again without it.";
  if (std::ranges::count(verdict.advice, advice) == 0) verdict.advice.push_back(advice);
  return numbers.size();
}

}  // namespace

Loo cross_validate(const RunRecord& run, const DrawColumns& terms, ThreadPool& pool,
                   Interrupt interrupt) {
  constexpr i64 fewest_draws = 25;  // For a tail of five.
  if (terms.rows() < fewest_draws)
    refuse("{} has only {} draws. Run it for longer.", run.folder, terms.rows());
  if (terms.names.size() < 2) {
    refuse("{} has one observation, so none can be left out. Give the model a term for each.",
           run.folder);
  }
  Loo loo = psis_loo(terms.rows(), terms.names.size(), terms.fill,
                     relative_efficiency(run, terms.rows()), pool, interrupt);
  const auto bad = std::ranges::find_if(loo.elpd, [](double x) { return std::isnan(x); });
  if (bad != loo.elpd.end()) {
    refuse("in {}, the log likelihood of observation {} is not finite at some draws. Check it.",
           run.folder, bad - loo.elpd.begin() + 1);
  }
  return loo;
}

ModelComparison compare_predictions(std::span<const RunRecord> runs, std::span<const Loo> loos) {
  ModelComparison comparison = compare_on_same_data(
      runs, " in the same order, and their likelihoods keep their normalising constants");
  std::vector<std::vector<double>> elpds;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    if (elpds.emplace_back(loos[k].elpd).size() == elpds[0].size()) continue;
    refuse("{} has {} observations, and {} has {}. Fit both to the same ones.", runs[0].folder,
           elpds[0].size(), runs[k].folder, elpds[k].size());
  }
  const std::vector<double>& best = *std::ranges::max_element(
      elpds, {}, [](const auto& elpd) { return sum_over_observations(elpd).value; });
  const std::vector<double> weights = stacking_weights(elpds);
  const auto with_error = [](Estimate sum) {
    return to_scale(sum.value, sum.error, 2) + " ± " + to_scale(sum.error, sum.error, 2);
  };
  comparison.rows = {{"run", "model", "elpd", "p_loo", "largest k", "difference", "weight"}};
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const Loo& loo = loos[k];
    std::vector<double> gaps(best.size());
    std::ranges::transform(loo.elpd, best, gaps.begin(), std::minus());
    const Estimate elpd = sum_over_observations(loo.elpd);
    const Estimate difference = sum_over_observations(gaps);
    comparison.runs.push_back({{"run", runs[k].folder},
                               {"model", runs[k].model},
                               {"elpd_loo", elpd.value},
                               {"se", elpd.error},
                               {"mcse", loo.mcse},
                               {"p_loo", loo.p_loo},
                               {"elpd_diff", difference.value},
                               {"se_diff", difference.error},
                               {"weight", weights[k]},
                               {"good_k", loo.good_k},
                               {"high_k", judge_ratios(runs[k], loo, comparison.verdict)},
                               {"pointwise", loo.elpd},
                               {"pareto_k", loo.pareto_k}});
    comparison.rows.push_back({runs[k].folder, runs[k].model, with_error(elpd),
                               decimals(loo.p_loo, 1), decimals(std::ranges::max(loo.pareto_k), 2),
                               &elpds[k] == &best ? "best" : with_error(difference),
                               decimals(weights[k], 2)});
  }
  comparison.legend = fmt::format(
      "elpd is the log probability of each of the {} observations, given the others, summed.",
      best.size());
  if (runs.size() > 1) {
    comparison.legend +=
        "\nA difference within about two of its errors does not tell models apart.";
  } else {
    for (std::vector<std::string>& row : comparison.rows) row.resize(row.size() - 2);
  }
  return comparison;
}

}  // namespace tercet
