#include "host/app/cli/terminal_hooks.hpp"

#include <fmt/core.h>

#include "host/app/cli/options.hpp"
#include "host/app/cli/stop_signals.hpp"

namespace tercet {

void end_hung_run(const std::string& message) {
  if (*StopSignals::flag()) StopSignals::pass_on(message);
  fmt::print(stderr, "tercet: {}\n", message);
  std::_Exit(exit_failure);
}

void at_terminal(const RunRequest& request, const Ranks& ranks,
                 const std::function<void(RunHooks, ProgressBar&)>& work) {
  ProgressBar bar;
  const auto notice = [](const std::string& text) { fmt::print(stderr, "tercet: {}\n", text); };
  std::optional<StopSignals> signals;
  if (!request.out.empty()) signals.emplace();
  try {
    work({.progress = ranks.is_first() ? bar.callback() : Progress(),
          .interrupt = StopSignals::flag(),
          .notice = notice,
          .hung = end_hung_run},
         bar);
  } catch (const Interrupted&) {
    bar.clear();
    StopSignals::pass_on(fmt::format("stopped. Continue with tercet resume {}", request.out));
  }
}

}  // namespace tercet
