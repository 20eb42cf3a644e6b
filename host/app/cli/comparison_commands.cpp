// The commands that compare saved runs on the same data.
#include <algorithm>

#include "host/app/cli/commands.hpp"
#include "host/app/comparison/model_comparison.hpp"
#include "host/app/comparison/saved_terms.hpp"

namespace tercet {
namespace {

struct ComparedRuns {
  std::vector<std::string> folders;
  bool as_json = false;

  int print(ModelComparison (*compare)(std::span<const RunRecord>)) const {
    std::vector<RunRecord> runs(folders.size());
    std::ranges::transform(folders, runs.begin(), load_run);
    return compare(runs).print(as_json);
  }
};

ModelComparison compare_saved_predictions(std::span<const RunRecord> runs) {
  ThreadPool pool(available_threads());
  std::vector<Loo> loos(runs.size());
  std::ranges::transform(runs, loos.begin(), [&](const RunRecord& run) {
    return cross_validate(run, saved_terms(run), pool);
  });
  return compare_predictions(runs, loos);
}

struct BayesCommand : ComparedRuns {
  void declare(const Options& options) {
    options.texts("DIR", folders, "Two or more; each is set against the first", 2);
    options.flag("--json", as_json, "Print JSON");
  }

  int run() const { return print(bayes_factors); }
};

struct LooCommand : ComparedRuns {
  void declare(const Options& options) {
    options.texts("DIR", folders, "One saved run, or several on the same data", 1);
    options.flag("--json", as_json, "Print JSON, with each observation's figures");
  }

  int run() const { return print(compare_saved_predictions); }
};

}  // namespace

Command bayes_command() {
  return make_command<BayesCommand>("bayes", "Bayes factors between saved runs on the same data");
}

Command loo_command() {
  return make_command<LooCommand>("loo", "Leave-one-out cross-validation of saved runs");
}

}  // namespace tercet
