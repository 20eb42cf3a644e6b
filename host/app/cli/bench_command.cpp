#include <fmt/core.h>

#include "cuda/card.hpp"
#include "host/app/cli/commands.hpp"
#include "host/app/cli/progress_bar.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/cli/run_options.hpp"
#include "host/app/cli/text.hpp"
#include "host/app/measure/throughput.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

std::string_view quantity(const ThroughputCurve& curve) {
  return curve.with_gradient ? "gradient" : "likelihood";
}

void print_throughput(const Throughput& throughput) {
  std::vector<std::vector<std::string>> rows = {{throughput.model, "batch of"}};
  for (const int size : throughput.batch_sizes) rows[0].push_back(std::to_string(size));
  rows[0].emplace_back("overhead");
  for (const ThroughputCurve& curve : throughput.curves) {
    auto& row = rows.emplace_back();
    row = {std::string(quantity(curve)), curve.path};
    for (const double rate : curve.per_second) row.push_back(abbreviated(rate));
    row.push_back(duration(curve.overhead_seconds));
  }
  fmt::print("\n");
  print_table(rows, 2);
}

Json to_json(const Throughput& throughput) {
  Json json = {{"batch_sizes", throughput.batch_sizes}};
  for (const ThroughputCurve& curve : throughput.curves) {
    json[quantity(curve)][curve.path] = {{"per_second", curve.per_second},
                                         {"overhead_seconds", curve.overhead_seconds}};
  }
  return json;
}

struct BenchCommand {
  std::vector<std::string> names;
  int max_batch = 1'000'000;
  RunRequest request;
  bool as_json = false;

  void declare(const Options& options) {
    options.texts("MODEL", names, "Default: all");
    options.number("--max-batch", max_batch, 1, 10'000'000, "Default 1000000");
    add_machine_options(options, request);
    options.flag("--json", as_json, "Print JSON");
  }

  int run() const;
};

int BenchCommand::run() const {
  const std::vector<std::string> models = models_or_all(names);
  DeviceChoice device = request.device;
  if (device == DeviceChoice::automatic)
    device = find_cards().cards.empty() ? DeviceChoice::cpu : DeviceChoice::cuda;
  ThreadPool pool(request.threads);
  if (!as_json) {
    fmt::print(
        "Evaluations per second, priors included, on {}{}\n", describe_device("cpu", pool.size()),
        device == DeviceChoice::cpu    ? "; GPU not measured"
        : device == DeviceChoice::cuda ? " and the GPU"
                                       : " and the simulated GPU, which says nothing of a card");
  }
  Json json;
  for (const std::string& model : models) {
    const Throughput throughput =
        measure_throughput(model, max_batch, device, pool, ProgressBar().callback());
    json[model] = to_json(throughput);
    if (!as_json) print_throughput(throughput);
  }
  if (as_json) {
    fmt::print("{}", to_text(json));
  } else {
    fmt::print("\noverhead: the time of a call with one point, less the best time per point\n");
  }
  return 0;
}

}  // namespace

Command bench_command() {
  return make_command<BenchCommand>("bench", "Evaluations per second against batch size");
}

}  // namespace tercet
