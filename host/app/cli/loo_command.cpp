#include <algorithm>

#include "host/app/cli/commands.hpp"
#include "host/app/comparison/model_comparison.hpp"
#include "host/app/comparison/saved_terms.hpp"

namespace tercet {
namespace {

struct LooCommand {
  std::vector<std::string> folders;
  bool as_json = false;

  void declare(const Options& options) {
    options.texts("DIR", folders, "One saved run, or several on the same data", 1);
    options.flag("--json", as_json, "Print JSON, with each observation's figures");
  }

  int run() const {
    std::vector<RunRecord> runs(folders.size());
    std::ranges::transform(folders, runs.begin(), load_run);
    ThreadPool pool(available_threads());
    std::vector<Loo> loos(runs.size());
    std::ranges::transform(runs, loos.begin(), [&](const RunRecord& run) {
      return cross_validate(run, saved_terms(run), pool);
    });
    return compare_predictions(runs, loos).print(as_json);
  }
};

}  // namespace

Command loo_command() {
  return make_command<LooCommand>("loo", "Leave-one-out cross-validation of saved runs");
}

}  // namespace tercet
