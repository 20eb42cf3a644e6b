#include <fmt/format.h>

#include <algorithm>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/progress_bar.hpp"
#include "host/app/figures/gather.hpp"
#include "host/app/figures/painter.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/export/output_folder.hpp"
#include "host/io/results/derived_files.hpp"
#include "host/io/results/ordered_json.hpp"
#include "host/io/results/run_record.hpp"

namespace tercet {
namespace {

// NAME=VALUE texts, by name. A name may itself hold "=" within its brackets.
std::map<std::string, std::string> texts_by_name(std::string_view option, std::string_view form,
                                                 const std::vector<std::string>& texts) {
  std::map<std::string, std::string> values;
  for (const std::string& text : texts) {
    const std::size_t after = text.find('[') < text.find('=') ? text.find("]=") : 0;
    const std::size_t sign = text.find('=', after);
    if (sign == std::string::npos) refuse("{} {}: give {}.", option, text, form);
    values[text.substr(0, sign)] = text.substr(sign + 1);
  }
  return values;
}

// The same, with each value split at its commas. Python reads the numbers.
Json lists_by_name(std::string_view option, std::string_view form,
                   const std::vector<std::string>& texts) {
  Json lists = Json::object();
  for (const auto& [name, text] : texts_by_name(option, form, texts)) {
    for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
      end = std::min(text.find(',', start), text.size());
      lists[name].push_back(text.substr(start, end - start));
    }
  }
  return lists;
}

struct PlotCommand {
  using Path = std::filesystem::path;

  std::string folder;
  std::vector<std::string> others;
  std::string out;
  bool overwrite = false;
  bool predicts = false;
  std::vector<std::string> truths, legend, labels, limits, colors;
  bool no_fill = false, no_titles = false;
  std::optional<int> mode;

  void declare(const Options& options) {
    options.text("DIR", folder, "A folder that tercet run or compare wrote with --out");
    options.texts("MORE", others,
                  "More runs to overlay, and parameters to show (default: up to 10)");
    options.path("--out", out, "DIR|FILE",
                 "A folder for all figures, or a .pdf, .png or .svg for the corner plot alone. "
                 "Default: DIR/figures, or corner.pdf for several runs");
    options.flag("--overwrite", overwrite, "Replace earlier figures in --out");
    options.texts("--truth", truths, "Mark a true value, as in Om=0.3");
    options.flag("--predict", predicts, "Compile and run a model's header, for a predictive check");
    const Options alone = options.group("The corner plot alone");
    alone.texts("--legend", legend, "A name for each run in turn. Default: its folder");
    alone.texts("--label", labels, R"(A text for an axis, as in 'Om=$\Omega_m$')");
    alone.texts("--limits", limits, "The ends of an axis, as in Om=0,0.5");
    alone.texts("--color", colors, "A matplotlib colour for each run in turn");
    alone.flag("--no-fill", no_fill, "Only outline the regions");
    alone.flag("--no-titles", no_titles, "Leave out the medians and intervals");
    alone.number("--mode", mode, 1, 1000, "Show one mode alone. The heaviest is 1");
  }

  int run() const {
    std::vector<std::string> folders = {folder};
    std::vector<std::string> parameters;
    for (const std::string& word : others) (is_run(word) ? folders : parameters).push_back(word);
    const Path extension = Path(out).extension();
    if (extension == ".pdf" || extension == ".png" || extension == ".svg") {
      draw_corner(folders, parameters, out);
    } else if (folders.size() > 1) {
      draw_corner(folders, parameters, Path(out) / "corner.pdf");
    } else {
      draw_report(parameters);
    }
    return 0;
  }

 private:
  // A parameter of the first run wins over a folder of the same name.
  bool is_run(const std::string& word) const {
    std::error_code error;
    if (!std::filesystem::is_directory(word, error)) return false;
    return std::ranges::none_of(load_run(folder).names, [&](const std::string& name) {
      return name == word || name.starts_with(word + '[');
    });
  }

  Json request(const Path& file) const {
    return {{"file", file.filename().string()},
            {"truths", lists_by_name("--truth", "NAME=VALUE", truths)}};
  }

  void draw_corner(const std::vector<std::string>& folders,
                   const std::vector<std::string>& parameters, const Path& file) const {
    if (predicts) refuse("--predict is for the report of one run. Leave it out.");
    Json asked = request(file);
    asked.update({{"parameters", parameters},
                  {"legend", legend.empty() && folders.size() > 1 ? folders : legend},
                  {"labels", texts_by_name("--label", "NAME=TEXT", labels)},
                  {"limits", lists_by_name("--limits", "NAME=LOW,HIGH", limits)},
                  {"colors", colors},
                  {"filled", no_fill ? Json(false) : Json()},
                  {"titles", !no_titles},
                  {"mode", mode ? Json(*mode) : Json()}});
    if (!overwrite && std::filesystem::exists(file))
      refuse("{} exists already. Choose another --out, or add --overwrite.", file.string());
    const Painter painter;
    gather_overlay(folders, painter.bundle());
    deliver(painter.draw(asked), {file.has_parent_path() ? file.parent_path() : ".", {}});
  }

  void draw_report(const std::vector<std::string>& parameters) const {
    if (!legend.empty() || !labels.empty() || !limits.empty() || !colors.empty() || no_fill ||
        no_titles || mode)
      refuse("an option that you gave is for the corner plot alone. Add --out corner.pdf.");
    const Json asked = request({});
    OutputFolder to = {out.empty() ? Path(folder) / "figures" : Path(out), figure_patterns};
    if (!out.empty() && !overwrite) to.require_vacant();
    const Painter painter;
    ThreadPool pool(available_threads());
    gather_figures(folder, painter.bundle(), parameters, pool, ProgressBar().callback(),
                   predicts ? Predicts::always : Predicts::without_header);
    deliver(painter.draw(asked), to);
  }

  // Earlier figures go only now that there are new ones.
  static void deliver(const std::vector<Path>& drawn, const OutputFolder& to) {
    to.clear();
    for (const Path& file : drawn) {
      const Path copy = to.path / file.filename();
      write_file(copy, read_file(file));
      fmt::print("{}\n", copy.string());
    }
  }
};

}  // namespace

Command plot_command() {
  return make_command<PlotCommand>("plot",
                                   "Figures and a report of saved runs, or of a comparison");
}

}  // namespace tercet
