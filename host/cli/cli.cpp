#include "host/cli/cli.hpp"

#include <cstdio>

#include "host/cli/commands.hpp"

namespace tercet {

int run_cli(const std::vector<std::string>& words) {
  try {
    const int status = dispatch(
        {run_command(), resume_command(), compare_command(), diagnose_command(), bayes_command(),
         plot_command(), export_command(), bench_command(), devices_command()},
        words);
    if (std::fflush(stdout) != 0) throw std::runtime_error("could not write to standard output.");
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tercet: %s\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? exit_bad_input : exit_failure;
  }
}

}  // namespace tercet
