#include <fmt/core.h>

#include "host/cli/commands.hpp"
#include "host/cli/report.hpp"
#include "host/diagnostics/chains.hpp"
#include "host/table/read_draws.hpp"

namespace tercet {

int diagnose_command(const Arguments& arguments) {
  const DrawTable table = read_draws(arguments.draws_file);
  std::vector<Marginal> marginals(table.names.size());
  ThreadPool(arguments.threads).for_each(static_cast<int>(marginals.size()), [&](int i) {
    marginals[i] = summarize_chains(table.values[i], table.chains);
  });
  const Findings findings = judge_chains(table.names, marginals);
  const std::size_t length = table.values[0].size() / table.chains;

  if (arguments.json) {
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

}  // namespace tercet
