#include "host/cli/commands.hpp"
#include "host/cli/one_run.hpp"
#include "host/cli/run_options.hpp"

namespace tercet {
namespace {

struct RunCommand : RunRequest {
  bool as_json = false;

  void declare(const Options& options) {
    add_run_options(options, *this);
    options.flag("--json", as_json, "Print JSON");
  }

  int run() const { return run_and_print(*this, as_json); }
};

}  // namespace

Command run_command() { return make_command<RunCommand>("run", "Sample one posterior"); }

}  // namespace tercet
