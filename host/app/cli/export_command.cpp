#include <fmt/format.h>

#include <algorithm>

#include "host/app/cli/commands.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/export/formats.hpp"
#include "host/io/export/output_folder.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

struct ExportCommand {
  std::string folder;
  std::vector<std::string> names;
  std::string out;
  bool overwrite = false;

  void declare(const Options& options) {
    options.text("DIR", folder, "A folder that tercet run --out wrote");
    options.texts("FORMAT", names, "getdist, anesthetic or stan. Default: all that apply");
    options.path("--out", out, "DIR", "Each format gets a folder in it. Default: DIR/export");
    options.flag("--overwrite", overwrite, "Replace an earlier export in --out");
  }

  OutputFolder destination(const ExportFormat& format) const {
    return {(out.empty() ? fs::path(folder) / "export" : fs::path(out)) / format.name,
            format.patterns};
  }

  std::vector<ExportFormat> chosen_formats(const RunRecord& run) const;
  int run() const;
};

std::vector<ExportFormat> ExportCommand::chosen_formats(const RunRecord& run) const {
  std::vector<ExportFormat> formats = {getdist_format(), anesthetic_format(), stan_format()};
  for (const std::string& name : names) {
    if (std::ranges::count(formats, name, &ExportFormat::name) > 0) continue;
    refuse("there is no format '{}'. Choose getdist, anesthetic or stan.", name);
  }
  std::erase_if(formats, [&](const ExportFormat& format) {
    if (!names.empty() && std::ranges::count(names, format.name) == 0) return true;
    const std::string obstacle = format.obstacle(run);
    if (obstacle.empty()) return false;
    if (!names.empty()) {
      refuse("cannot export {} for {}: {}. Run it again, or choose getdist.", folder, format.name,
             obstacle);
    }
    fmt::print(stderr, "No export for {}: {}.\n", format.name, obstacle);
    return true;
  });
  return formats;
}

int ExportCommand::run() const {
  const RunRecord run = load_run(folder);
  const std::vector<ExportFormat> formats = chosen_formats(run);
  for (const ExportFormat& format : formats) {
    if (!out.empty() && !overwrite) destination(format).require_vacant();
  }
  for (const ExportFormat& format : formats) {
    const Export converted = format.convert(run);
    const OutputFolder to = destination(format);
    to.clear();
    for (const auto& [name, text] : converted.files) write_file(to.path / name, text);
    fmt::print("{:<11}{}\n", format.name, (to.path / format.root).string());
    if (!converted.remark.empty()) fmt::print("{:<11}{}\n", "", converted.remark);
  }
  if (run.verdict.is_ok()) return 0;
  fmt::print(stderr,
             "The run is unreliable, which other tools may not see. summary.json says why.\n");
  return exit_unreliable;
}

}  // namespace

Command export_command() {
  return make_command<ExportCommand>("export", "Write a saved run for GetDist, anesthetic or Stan");
}

}  // namespace tercet
