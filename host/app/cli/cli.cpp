#include "host/app/cli/cli.hpp"

#include "host/app/cli/commands.hpp"
#include "host/app/cli/standard_output.hpp"
#include "host/app/ranks/ranks.hpp"

namespace tercet {

int run_cli(const std::vector<std::string>& words) {
  hold_standard_streams();
  try {
    const int status = dispatch(
        {run_command(), resume_command(), merge_command(), compare_command(), diagnose_command(),
         bayes_command(), loo_command(), predict_command(), table_command(), plot_command(),
         export_command(), bench_command(), devices_command()},
        words);
    require_printed();
    leave_ranks();
    return status;
  } catch (const std::exception& error) {
    const bool is_bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
    const bool is_too_large = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    const int status = is_bad_input ? exit_bad_input : exit_failure;
    fail_ranks(status, is_too_large ? "out of memory. Ask for less, or use a larger machine."
                                    : error.what());
    return status;
  } catch (...) {
    fail_ranks(exit_failure, "the model threw something that is not a std::exception.");
    return exit_failure;
  }
}

}  // namespace tercet
