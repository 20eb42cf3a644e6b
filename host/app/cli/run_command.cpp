#include "host/app/cli/run_command.hpp"

#include <algorithm>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/data_sets_run.hpp"
#include "host/app/cli/one_run.hpp"
#include "host/app/cli/run_options.hpp"

namespace tercet {

void RunCommand::declare(const Options& options) {
  add_run_options(options, *this);
  add_data_set_options(options, many);
  options.flag("--json", as_json, "Print JSON");
}

int RunCommand::run() {
  const Ranks ranks = Ranks::join(words);
  const auto sets_threads = [](const std::string& word) { return word.starts_with("--threads"); };
  if (std::ranges::none_of(words, sets_threads)) threads = ranks.cores();
  if (many.asks_for_many()) return fit_and_print(*this, many, ranks, as_json);
  if (many.save_draws)
    throw InputError("--save-draws is for many data sets. For one, --out saves the draws.");
  return run_and_print(*this, ranks, as_json);
}

Command run_command() {
  return make_command<RunCommand>("run", "Sample one posterior, or one for each of many data sets");
}

}  // namespace tercet
