
#include "host/app/cli/commands.hpp"
#include "host/app/cli/progress_bar.hpp"
#include "host/app/figures/gather.hpp"
#include "host/app/figures/painter.hpp"
#include "host/io/export/output_folder.hpp"
#include "host/io/results/derived_files.hpp"

namespace tercet {
namespace {

struct PlotCommand {
  std::string folder;
  std::vector<std::string> parameters;
  std::string out;
  bool overwrite = false;

  void declare(const Options& options) {
    options.text("DIR", folder, "A folder that tercet run or compare wrote with --out");
    options.texts("PARAMETER", parameters, "For the corner plot and traces. Default: up to 10");
    options.path("--out", out, "DIR", "Where the figures go. Default: DIR/figures");
    options.flag("--overwrite", overwrite, "Replace earlier figures in --out");
  }

  int run() const {
    const OutputFolder to = {
        out.empty() ? std::filesystem::path(folder) / "figures" : std::filesystem::path(out),
        figure_patterns};
    if (!out.empty() && !overwrite) to.require_vacant();
    const Painter painter;
    ThreadPool pool(available_threads());
    gather_figures(folder, painter.bundle(), parameters, pool, ProgressBar().callback());
    to.clear();
    painter.draw(to.path);
    return 0;
  }
};

}  // namespace

Command plot_command() {
  return make_command<PlotCommand>("plot", "Figures and a report of a saved run or comparison");
}

}  // namespace tercet
