#include <fmt/core.h>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/compare_linear.hpp"
#include "host/app/cli/progress_bar.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/cli/run_options.hpp"
#include "host/app/cli/standard_output.hpp"
#include "host/app/cli/text.hpp"
#include "host/app/measure/comparison.hpp"
#include "host/base/durable_file.hpp"
#include "host/base/refuse.hpp"
#include "host/io/export/output_folder.hpp"
#include "host/io/results/derived_files.hpp"
#include "host/io/results/run_directory.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

using Row = std::vector<std::string>;

constexpr std::string_view legend = R"(
mean, width, mode  error against the exact answer, RMS over seeds of the worst parameter or mode:
                   in exact sds, as a fraction of the sd, and in weight
ln Z               mean error, beside the error that runs quote and their real scatter
harmonic           mean error of the harmonic-mean estimate of ln Z. A warning: never use it
R-hat to ESS/s     medians over seeds, of the worst parameter; time includes warm-up
)";

template <class Cells>
void print_scores(const Comparison& comparison, std::vector<Row> rows, const Cells& cells) {
  for (const Score& score : comparison.scores) {
    Row& row = rows.emplace_back(cells(score));
    row.insert(row.begin(),
               {std::string(name_of(score.sampler)), score.classic ? "classic" : "default"});
  }
  fmt::print("\n");
  print_table(rows, 2);
}

void print_mode_weights(const Comparison& comparison) {
  std::vector<Row> head = {{"weight", "at " + comparison.names[0]}, {"exact", ""}};
  for (const Mode& mode : comparison.exact.modes) {
    head[0].push_back(to_scale(mode.center[0], mode.sd[0], 1));
    head[1].push_back(decimals(mode.weight, 4));
  }
  print_scores(comparison, head, [](const Score& score) {
    Row row;
    for (const double weight : score.mode_weights) row.push_back(decimals(weight, 4));
    return row;
  });
}

void print_comparison(const Comparison& comparison, int seeds) {
  const Result& exact = comparison.exact;
  const bool has_modes = exact.modes.size() > 1;
  fmt::print("\n== {}: exact ln Z = {:.4f}", comparison.model, exact.log_z);
  for (std::size_t i = 0; i < comparison.names.size(); ++i) {
    const Marginal& m = exact.marginals[i];
    fmt::print(", {} = {} ± {}", comparison.names[i], to_scale(m.mean, m.sd), to_scale(m.sd, m.sd));
  }
  fmt::print("\n");
  print_scores(comparison,
               {{"error", "", "mean", "width", "mode", "ln Z", "quoted", "scatter", "harmonic"}},
               [&](const Score& score) -> Row {
                 return {decimals(score.mean_error, 3),
                         decimals(score.width_error, 3),
                         has_modes ? decimals(score.mode_weight_error, 3) : "-",
                         signed_decimals(score.log_z_error, 3),
                         decimals(score.log_z_quoted, 3),
                         decimals(score.log_z_scatter, 3),
                         signed_decimals(score.harmonic_mean_error, 2)};
               });
  if (has_modes) print_mode_weights(comparison);
  print_scores(
      comparison,
      {{"cost", "", "R-hat", "ESS", "calls", "seconds", "ESS/s", "after warm-up", "verdict"}},
      [&](const Score& score) -> Row {
        return {decimals(score.rhat, 3),
                abbreviated(score.ess),
                abbreviated(score.calls),
                decimals(score.seconds, 4),
                abbreviated(score.ess_per_second),
                abbreviated(score.ess_per_second_after_warmup),
                verdict_count(score.ok_runs, seeds)};
      });
}

Json to_json(const Score& score) {
  return {{"mean_error", score.mean_error},
          {"width_error", score.width_error},
          {"mode_weight_error", score.mode_weight_error},
          {"mode_weights", score.mode_weights},
          {"log_z_error", score.log_z_error},
          {"log_z_quoted", score.log_z_quoted},
          {"log_z_scatter", score.log_z_scatter},
          {"harmonic_mean_error", score.harmonic_mean_error},
          {"rhat", score.rhat},
          {"ess", score.ess},
          {"calls", score.calls},
          {"seconds", score.seconds},
          {"ess_per_second", score.ess_per_second},
          {"ess_per_second_after_warmup", score.ess_per_second_after_warmup},
          {"ok_runs", score.ok_runs}};
}

Json to_json(const Comparison& comparison, bool with_draws) {
  Json json = {{"parameters", comparison.names},
               {"log_z", comparison.exact.log_z},
               {"modes", Json::array()}};
  for (const Mode& mode : comparison.exact.modes)
    json["modes"].push_back({{"weight", mode.weight}, {"center", mode.center}, {"sd", mode.sd}});
  for (const Score& score : comparison.scores) {
    Json entry = to_json(score);
    for (const Score& run : score.runs) {
      entry["runs"].push_back(to_json(run));
      entry["runs"].back().erase("log_z_scatter");
    }
    if (with_draws) entry["draws"] = score.draws;
    json["samplers"][name_of(score.sampler)][score.classic ? "classic" : "default"] = entry;
  }
  return json;
}

struct CompareCommand {
  std::vector<std::string> names;
  int seeds = 5;
  RunRequest request;
  bool as_json = false;

  void declare(const Options& options) {
    options.texts("MODEL", names, "Default: all but linear");
    options.number("--seeds", seeds, 1, 100'000, "Runs of each sampler (default 5)");
    add_seed_and_ess(options, request, "The first seed (default 1)");
    add_machine_options(options, request);
    options.path("--out", request.out, "DIR", "Save the comparison, for tercet plot");
    options.flag("--overwrite", request.overwrite, "Replace a comparison in --out");
    options.flag("--json", as_json, "Print JSON");
  }

  int run() const;
};

// Checks the folder before the comparison, so that a refusal loses no work.
void claim(const RunRequest& request) {
  if (std::filesystem::exists(std::filesystem::path(request.out) / summary_file_name))
    refuse("--out {}: it holds a run. Choose another folder.", request.out);
  const OutputFolder folder = {request.out, {std::string(comparison_file_name)}};
  if (!request.overwrite) folder.require_vacant();
  folder.make();
}

int CompareCommand::run() const {
  const Stopwatch clock;
  std::vector<std::string> models = names;
  const bool has_linear = std::erase(models, "linear") > 0;
  if (!has_linear || !models.empty()) models = models_or_all(models);
  if (models.empty() && !request.out.empty())
    throw InputError("--out saves figures' data, and linear has only tables. Use --json.");
  // Its runs are many and short, so only a GPU that was asked for is used.
  ComparisonPlan plan = {
      seeds, request.settings,
      request.device == DeviceChoice::automatic ? DeviceChoice::cpu : request.device};
  plan.settings.seed = request.seed.value_or(1);
  const std::string_view device = name_of(plan.device);
  if (!request.out.empty()) claim(request);
  ThreadPool pool(request.threads);
  if (!as_json) {
    fmt::print("Each sampler against the exact answer, over {} seeds, on {}\n", plan.seeds,
               describe_device(device, pool.size()));
  }
  Json json = {{"seeds", plan.seeds}, {"device", device}};
  Json saved = json;
  for (const std::string& model : models) {
    const Comparison comparison = compare_samplers(model, plan, pool, ProgressBar().callback());
    json["models"][model] = to_json(comparison, false);
    saved["models"][model] = to_json(comparison, true);
    if (!as_json) print_answer([&] { print_comparison(comparison, plan.seeds); });
  }
  if (!as_json && !models.empty()) fmt::print("{}", legend);
  if (has_linear) json["linear"] = compare_linear(plan, pool, !as_json);
  print_answer([&] {
    fmt::print("{}",
               as_json ? to_text(json) : fmt::format("\nDone in {}.\n", duration(clock.seconds())));
  });
  if (request.out.empty()) return 0;
  const auto file = std::filesystem::path(request.out) / comparison_file_name;
  const bool replaces = std::filesystem::exists(file);
  replace_file(file, to_text(saved));
  if (replaces) remove_files(derived_files(request.out), request.out);
  return 0;
}

}  // namespace

Command compare_command() {
  return make_command<CompareCommand>("compare", "Score every sampler against the exact answer");
}

}  // namespace tercet
