#include <algorithm>

#include "host/app/cli/commands.hpp"
#include "host/app/comparison/model_comparison.hpp"

namespace tercet {
namespace {

struct BayesCommand {
  std::vector<std::string> folders;
  bool as_json = false;

  void declare(const Options& options) {
    options.texts("DIR", folders, "Two or more; each is set against the first", 2);
    options.flag("--json", as_json, "Print JSON");
  }

  int run() const {
    std::vector<RunRecord> runs(folders.size());
    std::ranges::transform(folders, runs.begin(), load_run);
    return bayes_factors(runs).print(as_json);
  }
};

}  // namespace

Command bayes_command() {
  return make_command<BayesCommand>("bayes", "Bayes factors between saved runs on the same data");
}

}  // namespace tercet
