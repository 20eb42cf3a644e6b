#include "host/cli/terminal_hooks.hpp"

#include <fmt/core.h>

#include "host/cli/stop_signals.hpp"

namespace tercet {

void at_terminal(const RunRequest& request, const Ranks& ranks,
                 const std::function<void(RunHooks, ProgressBar&)>& work) {
  ProgressBar bar;
  const auto notice = [](const std::string& text) { fmt::print(stderr, "tercet: {}\n", text); };
  std::optional<StopSignals> signals;
  if (!request.out.empty()) signals.emplace();
  try {
    work({ranks.is_first() ? bar.callback() : Progress(), {}, StopSignals::flag(), notice}, bar);
  } catch (const Interrupted&) {
    bar.clear();
    StopSignals::pass_on(fmt::format("stopped. Continue with tercet resume {}", request.out));
  }
}

}  // namespace tercet
