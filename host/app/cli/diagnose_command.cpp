#include <fmt/core.h>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/cli/run_options.hpp"
#include "host/io/results/read_draws.hpp"
#include "host/stats/chains.hpp"

namespace tercet {
namespace {

struct DiagnoseCommand {
  std::string draws_file;
  table::Options reading;
  bool as_json = false;

  void declare(const Options& options) {
    options.text("FILE", draws_file, "With the columns chain and draw");
    options.flag("--json", as_json, "Print JSON");
    add_text_options(options, reading);
  }

  int run() const;
};

int DiagnoseCommand::run() const {
  const DrawTable table = read_draws(draws_file, reading);
  std::vector<Marginal> marginals(table.names.size());
  ThreadPool(available_threads()).for_each(static_cast<int>(marginals.size()), [&](int i) {
    marginals[i] = summarize_chains(table.values[i], table.chains);
  });
  const Findings findings = judge_chains(table.names, marginals);
  const std::size_t length = table.values[0].size() / table.chains;

  if (as_json) {
    Json summary = {{"chains", table.chains}, {"draws", length}};
    summary.update(summarize_marginals(table.names, marginals, findings));
    fmt::print("{}", to_text(summary));
  } else {
    fmt::print("{} chain{} of {} draws\n\n", table.chains, table.chains > 1 ? "s" : "", length);
    print_marginals(table.names, marginals, {{table.values.begin(), table.values.end()}, {}});
    print_verdict(findings);
  }
  return exit_status(findings);
}

}  // namespace

Command diagnose_command() {
  return make_command<DiagnoseCommand>("diagnose", "R-hat, ESS and MCSE for a table of draws");
}

}  // namespace tercet
