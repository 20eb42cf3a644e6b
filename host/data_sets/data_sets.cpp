#include "host/data_sets/data_sets.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <unordered_set>

#include "host/data_sets/journal.hpp"
#include "host/data_sets/results_table.hpp"
#include "host/memory.hpp"
#include "host/run/manifest.hpp"
#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"
#include "host/table/row_filter.hpp"
#include "host/table/text_file.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;
using table::refuse;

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
std::vector<std::string> files_listed_in(const std::string& list) {
  std::string text = table::read_text_file(list);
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

// The names that tell a header in a comment from other comments.
table::ExpectedNames likely_names(const ModelRequest& model, std::string_view column) {
  std::vector<std::string_view> names = {column, model.linear.response};
  for (const std::string_view assignment : table::split_list(model.columns, ","))
    names.push_back(assignment.substr(assignment.find('=') + 1));
  for (const Problem& problem : built_in_problems()) {
    if (problem.name != model.model) continue;
    for (const Role& role : problem.roles) {
      names.emplace_back(role.name);
      names.insert(names.end(), role.aliases.begin(), role.aliases.end());
    }
  }
  table::ExpectedNames keys;
  for (const std::string_view name : names) {
    if (!name.empty() && !table::parse_number(name)) keys.insert(table::header_key(name));
  }
  return keys;
}

// A data set with a faulty row stays, so that its fault is reported.
bool is_filtered_out(const table::Table& rows, const table::RowFilter& filter) {
  bool any = false;
  try {
    rows.for_each_row([&](table::Table::Row& row) { any = any || filter.keeps(row); });
  } catch (const InputError&) {
    return false;
  }
  return !any;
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
  if (!request.list_file.empty()) std::ranges::for_each(files_listed_in(request.list_file), add);
}

void DataSets::divide_table(const std::string& column) {
  text_ = model_.table ? std::exchange(model_.table, nullptr)
                       : std::make_shared<std::string>(table::read_text_file(model_.data_file));
  table_.emplace(*text_, model_.data_file, likely_names(model_, column));
  column_ = table_->find_column(column, "--group-by");
  sets_ = table::group_rows(*table_, column_);
  if (model_.where.empty()) return;
  const table::RowFilter filter(*table_, table::parse_conditions(model_.where));
  std::erase_if(sets_, [&](const table::RowGroup& set) {
    return is_filtered_out(table_->group(column_, set.rows), filter);
  });
  if (sets_.empty()) {
    refuse("--where keeps none of the {} rows of {}. Loosen the conditions.", table_->row_count(),
           model_.data_file);
  }
}

ModelRequest DataSets::model(std::size_t set) const {
  if (!sets_[set].fault.empty()) throw InputError(sets_[set].fault);
  ModelRequest own = model_;
  if (table_) {
    own.rows = std::make_shared<table::Table>(table_->group(column_, sets_[set].rows));
  } else {
    own.data_file = name(set);
  }
  return own;
}

}  // namespace tercet
