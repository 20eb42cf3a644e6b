#include "host/app/cli/compare_linear.hpp"

#include <fmt/core.h>

#include "host/app/cli/progress_bar.hpp"
#include "host/app/cli/text.hpp"
#include "host/app/measure/linear_comparison.hpp"

namespace tercet {
namespace {

constexpr std::string_view linear_legend = R"(
All are medians over the seeds, each with its own data. p counts the intercept.
ESS/draw, mean ESS/s  over the coefficients; least ESS/s is over all parameters
iter/s                after warm-up. All other times include it, and reducing the data
to ESS 100            the shortest run, by doubling, in which every parameter has that bulk ESS
error                 of the worst mean of the draws, in exact sds
loops, product        scalar loops over the rows; the matrix product X * beta
statistics            sufficient statistics, with independent priors
multivariate          the same, with one multivariate normal prior
)";

void print_row(const std::vector<std::string>& cells) {
  fmt::print("{:<26}{:<13}{:>8}{:>8}{:>12}{:>13}{:>12}{:>7}  {}\n", cells[0], cells[1], cells[2],
             cells[3], cells[4], cells[5], cells[6], cells[7], cells[8]);
}

void print_head(const std::string& title) {
  fmt::print("\n== linear: {}\n", title);
  print_row({"case (n, p)", "", "ESS/draw", "iter/s", "mean ESS/s", "least ESS/s", "to ESS 100",
             "error", "verdict"});
}

void print_scores(const LinearCase& design, std::span<const LinearScore> scores, int seeds) {
  std::string label =
      fmt::format("{} ({}, {}){}", design.known_as(), design.rows, design.coefficients,
                  design.zeros > 0 ? fmt::format(" {} zeros", design.zeros) : "");
  for (const LinearScore& score : scores) {
    print_row({std::exchange(label, ""), score.name, decimals(score.ess_per_draw, 2),
               abbreviated(score.iterations_per_second), abbreviated(score.mean_ess_per_second),
               abbreviated(score.least_ess_per_second), duration(score.seconds_to_ess_100),
               decimals(score.error, 3), verdict_count(score.ok_runs, seeds)});
  }
}

Json to_json(const LinearCase& design, std::span<const LinearScore> scores) {
  Json json = {{"name", design.known_as()},
               {"n", design.rows},
               {"p", design.coefficients},
               {"zeros", design.zeros}};
  for (const LinearScore& score : scores) {
    json["scores"][score.name] = {{"ess_per_draw", score.ess_per_draw},
                                  {"iterations_per_second", score.iterations_per_second},
                                  {"mean_ess_per_second", score.mean_ess_per_second},
                                  {"min_ess_per_second", score.least_ess_per_second},
                                  {"seconds_to_ess_100", score.seconds_to_ess_100},
                                  {"error", score.error},
                                  {"ok_runs", score.ok_runs}};
  }
  return json;
}

}  // namespace

Json compare_linear(const ComparisonPlan& plan, ThreadPool& pool, bool prints) {
  const std::vector<LinearCase> cases = published_linear_cases();
  Json json = {{"cases", Json::array()}};
  ProgressBar bar;
  const auto report = [&](const LinearCase& design, const auto& compare) {
    if (const Progress progress = bar.callback())
      progress("linear", static_cast<double>(json["cases"].size()) / (cases.size() + 1));
    const std::vector<LinearScore> scores = compare();
    bar.clear();
    if (prints) print_scores(design, scores, plan.seeds);
    return to_json(design, scores);
  };
  if (prints) print_head("the published grid");
  for (const LinearCase& design : cases) {
    Json entry = report(design, [&] { return compare_linear_samplers(design, plan, pool); });
    json["cases"].push_back(std::move(entry));
  }
  if (prints) print_head("NUTS on one model, written in four ways");
  Json ways = report(written_case, [&] { return compare_ways_of_writing(plan, pool); });
  json["ways_of_writing"] = std::move(ways);
  if (prints) fmt::print("{}", linear_legend);
  return json;
}

}  // namespace tercet
