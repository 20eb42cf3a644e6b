#include "host/app/data_sets/data_sets.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <unordered_set>

#include "host/app/data_sets/journal.hpp"
#include "host/app/data_sets/results_table.hpp"
#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/io/results/manifest.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/text_file.hpp"
#include "host/io/table/where.hpp"
#include "host/models/open_table.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// A row of results, with its copies while the table is written.
constexpr double bytes_per_data_set = 6000;

std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> files;
  std::error_code error;
  // The folder may also be that of --out.
  constexpr std::array result_names = {data_sets_manifest, journal_file_name, results_file_name};
  const bool holds_results = fs::exists(folder / data_sets_manifest, error);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    const bool is_result = holds_results && std::ranges::count(result_names, name) > 0;
    if (!entry.is_directory(error) && !name.starts_with('.') && !is_result)
      files.push_back(entry.path());
  }
  if (files.empty())
    refuse("{} holds no file that can be read. Name a folder of data files.", folder.string());
  std::ranges::sort(files);
  return files;
}

// One to a line. A path that is not found from here is sought beside the list.
std::vector<std::string> files_listed_in(const std::string& list, const std::string& encoding) {
  std::string text = table::read_text_file(list, encoding);
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> files;
  for (const std::string_view line : table::split_list(text, "\n")) {
    if (line.empty() || line.starts_with('#')) continue;
    const bool quoted = line.size() > 2 && line.starts_with('"') && line.ends_with('"');
    const fs::path file = quoted ? line.substr(1, line.size() - 2) : line;
    const fs::path beside = fs::path(list).parent_path() / file;
    std::error_code error;
    files.push_back(!fs::exists(file, error) && fs::exists(beside, error) ? beside : file);
  }
  if (files.empty()) refuse("{} lists no file. Give one path on each line.", list);
  return files;
}

}  // namespace

DataSets::DataSets(const DataSetsRequest& request, ModelRequest model) : model_(std::move(model)) {
  const bool has_list = !request.files.empty() || !request.list_file.empty();
  if (has_list && (!model_.data_file.empty() || !request.group_column.empty())) {
    refuse(
        "--data-files and --data-list make each file a data set. Leave out --data and --group-by.");
  }
  if (!has_list && model_.data_file.empty())
    refuse("--group-by needs a table. Give one with --data FILE.");
  has_list ? list_files(request) : divide_table(request.group_column);
  require_memory(bytes_per_data_set * size(), fmt::format("the results of {} data sets", size()),
                 "Divide them between several commands.");
}

void DataSets::list_files(const DataSetsRequest& request) {
  std::unordered_set<std::string> seen;
  const auto add = [&](const std::string& file) {
    if (seen.insert(fs::path(file).lexically_normal()).second) sets_.push_back({file});
  };
  for (const std::string& path : request.files) {
    if (path.empty()) refuse("--data-files has an empty path. Leave it out.");
    std::error_code error;
    std::ranges::for_each(fs::is_directory(path, error) ? files_in(path) : std::vector{path}, add);
  }
  if (!request.list_file.empty())
    std::ranges::for_each(files_listed_in(request.list_file, model_.reading.encoding), add);
}

void DataSets::divide_table(const std::string& column) {
  table::Wanted wanted = role_names(model_.model);
  wanted.group_column = column;
  wanted.add(column);
  table_ = open_table(model_, wanted);
  table_->group_column = table_->find_column(column, "--group-by");
  sets_ = table::group_rows(*table_, *table_->group_column);
  // A data set with a faulty row stays, so that its fault is reported.
  const std::vector<std::size_t> kept = table::rows_where(*table_, model_.where, true);
  std::erase_if(sets_, [&](const table::RowGroup& set) {
    return std::ranges::none_of(set.rows,
                                [&](auto row) { return std::ranges::binary_search(kept, row); });
  });
}

ModelRequest DataSets::model(std::size_t set) const {
  if (!sets_[set].fault.empty()) throw InputError(sets_[set].fault);
  ModelRequest own = model_;
  if (table_) {
    own.rows = std::make_shared<table::Table>(table_->subset(sets_[set].rows));
  } else {
    own.data_file = name(set);
  }
  return own;
}

}  // namespace tercet
