#include <fmt/core.h>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/cli/standard_output.hpp"
#include "host/app/cli/text.hpp"
#include "host/app/merge/merge.hpp"

namespace tercet {
namespace {

struct MergeCommand {
  std::vector<std::string> folders;
  std::string out;
  bool overwrite = false;
  bool as_json = false;

  void declare(const Options& options) {
    options.texts("DIR", folders, "Two or more runs that differ in their seed", 2);
    options.path("--out", out, "DIR", "Save the merged run there");
    options.flag("--overwrite", overwrite, "Replace the run that is in that folder");
    options.flag("--json", as_json, "Print JSON");
  }

  MergedRun merge(ThreadPool& pool) const {
    std::vector<FinishedRun> runs(folders.size());
    pool.for_each(static_cast<int>(runs.size()), [&](int k) {
      if (std::error_code error; std::filesystem::equivalent(folders[k], out, error))
        throw InputError(fmt::format("--out {} is one of the runs. Choose another folder.", out));
      runs[k] = load_finished_run(folders[k]);
    });
    return merge_runs(runs, pool);
  }

  int run() const {
    ThreadPool pool(available_threads());
    MergedRun merged = merge(pool);
    std::optional<RunDirectory> directory;
    if (!out.empty()) {
      for (const std::filesystem::path folder : folders)
        require_kept({folder / summary_file_name}, out);
      directory.emplace(out, overwrite);
    }
    Result& result = merged.run.result;
    print_answer([&] {
      if (as_json) {
        fmt::print("{}", to_text(merged.files.summary));
      } else {
        result.draws = sample_of(merged.files.draws());
        fmt::print("{}: {}\n\n{}", printable(merged.files.summary.value("model", "")),
                   result.method, format_outcome(merged.files.draws().names, merged.run));
      }
    });
    if (directory) save_finished_run(*directory, merged.files, pool);
    return exit_status(result.findings);
  }
};

}  // namespace

Command merge_command() {
  return make_command<MergeCommand>("merge", "Combine independent runs on one posterior");
}

}  // namespace tercet
