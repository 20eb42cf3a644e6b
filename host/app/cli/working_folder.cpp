#include "host/app/cli/working_folder.hpp"

#include <algorithm>

#include "host/base/refuse.hpp"

namespace tercet {

namespace fs = std::filesystem;

fs::path working_folder(const Invocation& origin, const fs::path& out, const RunCommand& request) {
  const ModelRequest& model = request.model;
  const DataSetsRequest& many = request.many;
  const bool is_header = model.model.find_first_of("./") != std::string::npos;
  std::vector<std::string> files = {
      is_header ? model.model : "", model.data_file, model.covariance_file,
      model.systematics_file,       many.list_file,  ""};
  std::string missing;
  for (const fs::path& folder :
       {fs::path(origin.working_folder), out / origin.working_folder_from_out, fs::path(".")}) {
    std::error_code error;
    const auto is_there = [&](const std::string& file) { return fs::exists(folder / file, error); };
    // One of many is enough, since the rows of the others are kept.
    if (!many.files.empty()) {
      const auto found = std::ranges::find_if(many.files, is_there);
      files.back() = found != many.files.end() ? *found : many.files[0];
    }
    const auto absent = std::ranges::find_if_not(files, is_there);
    if (absent == files.end() && fs::is_directory(folder, error)) return folder;
    if (absent != files.end()) missing = *absent;
  }
  refuse(
      "cannot find {}, which the run read from {}. Put it back, or give the run's own "
      "command with the new path and --resume.",
      missing, origin.working_folder);
}

}  // namespace tercet
