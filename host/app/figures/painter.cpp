#include "host/app/figures/painter.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "host/base/process.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/results/ordered_json.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<std::string_view, std::string_view> modules[] = {
#include "modules.inc"
};

// The first entry of sys.path is the current folder, from which nothing may be imported.
constexpr const char* has_matplotlib = R"(
import sys
del sys.path[0]
from importlib.metadata import distributions
versions = [each.version.split(".")[:2] for each in distributions(name="matplotlib")]
sys.exit(sys.version_info < (3, 10) or not versions or [*map(int, versions[0])] < [3, 6])
)";
constexpr const char* draw_bundle = R"(
import sys
sys.path[0] = sys.argv[1]
import figures.__main__
)";

std::string find_python() {
  std::string python = "python3";
  std::error_code error;
  const fs::path beside = fs::read_symlink("/proc/self/exe", error).replace_filename(python);
  if (const char* chosen = std::getenv("TERCET_PYTHON"); chosen != nullptr && *chosen != '\0') {
    python = chosen;
  } else if (fs::exists(beside.parent_path() / "../pyvenv.cfg", error)) {
    python = beside;
  }
  if (run_process({python, "-c", has_matplotlib}).succeeded) return python;
  refuse(
      "figures need Python 3.10 with matplotlib 3.6, or later ones, and '{0}' is not that. Run "
      "'{0} -m pip install matplotlib', or set TERCET_PYTHON to a Python that has it.",
      python);
}

}  // namespace

Painter::Painter() : python_(find_python()) {
  std::string pattern = fs::temp_directory_path() / "tercet-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::runtime_error(fmt::format("could not make {}: {}.", pattern, std::strerror(errno)));
  bundle_ = pattern;
}

Painter::~Painter() {
  std::error_code ignored;
  fs::remove_all(bundle_, ignored);
}

std::vector<fs::path> Painter::draw(const Json& request) const {
  fs::create_directory(bundle_ / "figures");
  fs::create_directory(bundle_ / "drawn");
  for (const auto& [name, text] : modules) write_file(bundle_ / "figures" / name, text);
  write_file(bundle_ / "request.json", to_text(request));
  if (!run_process({python_, "-c", draw_bundle, bundle_}).succeeded)
    throw std::runtime_error("Python could not draw the figures. Its message is above.");
  if (fs::exists(bundle_ / "refusal")) throw InputError(read_file(bundle_ / "refusal"));
  std::vector<fs::path> files(fs::directory_iterator(bundle_ / "drawn"), {});
  std::ranges::sort(files);
  return files;
}

}  // namespace tercet
