#include <fmt/core.h>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/text.hpp"
#include "host/io/export/parameter_table.hpp"

namespace tercet {
namespace {

struct TableCommand {
  std::vector<std::string> folders;
  TableFormat format = TableFormat::latex;
  std::vector<std::string> parameters;
  std::vector<std::string> titles;

  void declare(const Options& options) {
    options.texts("DIR", folders, "Saved runs, each of which gets a column", 1);
    options.choice<TableFormat>("--format", format,
                                {table_format_names.begin(), table_format_names.end()},
                                "Default latex");
    options.texts("--parameter", parameters, "One to show, or a vector (default: all)");
    options.texts("--title", titles, "The heading of a run's column: give one for each");
  }

  int run() const {
    std::vector<RunRecord> runs;
    bool are_sound = true;
    for (const std::string& folder : folders) {
      RunRecord& run = runs.emplace_back(load_run(folder));
      run.tables.emplace(draws_file_name, run.read_draws(run.names));
      are_sound = are_sound && run.verdict.is_ok();
    }
    const ParameterTable table = parameter_table(runs, format, parameters, titles);
    fmt::print("{}", table.text);
    for (const std::string& warning : table.warnings)
      fmt::print(stderr, "{}\n", printable(warning));
    return are_sound ? 0 : exit_unreliable;
  }
};

}  // namespace

Command table_command() {
  return make_command<TableCommand>("table", "Medians and intervals, in LaTeX or Markdown");
}

}  // namespace tercet
