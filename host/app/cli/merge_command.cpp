
#include "host/app/cli/commands.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/merge/merge.hpp"
#include "host/base/refuse.hpp"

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

  int run() const {
    ThreadPool pool(available_threads());
    std::vector<RunRecord> runs(folders.size());
    pool.for_each(static_cast<int>(runs.size()), [&](int k) {
      if (std::error_code error; std::filesystem::equivalent(folders[k], out, error))
        refuse("--out {} is one of the runs. Choose another folder.", out);
      runs[k] = load_run(folders[k]);
      runs[k].read_files();
    });
    const RunRecord merged = merge_runs(std::move(runs), pool);
    std::optional<RunDirectory> directory;
    if (!out.empty()) {
      for (const std::filesystem::path folder : folders)
        require_kept({folder / summary_file_name}, out);
      directory.emplace(out, overwrite);
    }
    const int status = print_result(merged, as_json, nullptr);
    if (directory) merged.save(*directory, pool);
    return status;
  }
};

}  // namespace

Command merge_command() {
  return make_command<MergeCommand>("merge", "Combine independent runs on one posterior");
}

}  // namespace tercet
