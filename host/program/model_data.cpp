#include "host/program/model_data.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/memory.hpp"
#include "host/program/json_data.hpp"
#include "host/table/cell_text.hpp"
#include "host/table/labels.hpp"
#include "host/table/refuse.hpp"
#include "host/table/row_filter.hpp"
#include "host/table/text_file.hpp"

namespace tercet {
namespace {

using table::refuse;

class TableData final : public ModelData {
 public:
  TableData(std::string text, std::string source, std::map<std::string, std::string> renames,
            std::span<const std::string> where)
      : text_(std::move(text)),
        source_(std::move(source)),
        renames_(std::move(renames)),
        conditions_(table::parse_conditions(where)) {}

  TableData(std::shared_ptr<const table::Table> rows, std::map<std::string, std::string> renames,
            std::span<const std::string> where)
      : TableData("", rows->source(), std::move(renames), where) {
    table_ = std::move(rows);
  }

  std::string source() const override { return source_; }

  DataArray numbers(const std::string& name, int dimensions) override {
    if (dimensions == 0)
      refuse("the model wants the single number '{}', and {} is a table. Give the data as JSON.",
             name, source_);
    const std::vector<std::size_t> columns =
        dimensions == 1 ? std::vector{find(name)} : find_numbered(name);
    require_memory(3.0 * sizeof(double) * table_->row_count() * columns.size(),
                   fmt::format("'{}' in {}", name, source_), table::shorten_table);
    DataArray array = {{}, dimensions, static_cast<int>(columns.size())};
    for_each_kept([&](table::Table::Row& row) {
      for (const std::size_t column : columns) array.values.push_back(row.require_number(column));
    });
    return array;
  }

  std::vector<std::string> texts(const std::string& name) override {
    const std::size_t column = find(name);
    std::vector<std::string> labels;
    for_each_kept([&](table::Table::Row& row) {
      const std::string_view label = table::trim(row.text(column));
      if (table::is_missing(label))
        row.refuse_cell(column, "the category is missing. Fill it in, or remove the row.");
      labels.push_back(table::undouble_quotes(label));
    });
    table::refuse_lookalikes(labels, source_, renamed(name));
    return labels;
  }

 private:
  // The first name that is wanted tells the header from the titles.
  const table::Table& parsed(const std::string& wanted) {
    if (!table_) {
      table::ExpectedNames expected;
      for (const std::string& name : {wanted, wanted + "1"}) {
        if (!table::parse_number(name)) expected.insert(table::header_key(name));
      }
      table_ = std::make_shared<table::Table>(text_, source_, expected);
    }
    return *table_;
  }

  const std::string& renamed(const std::string& name) const {
    return renames_.contains(name) ? renames_.at(name) : name;
  }

  std::size_t find(const std::string& name) {
    const table::Table& data = parsed(renamed(name));
    if (renames_.contains(name)) return data.find_column(renamed(name), "--columns");
    const std::vector<std::size_t> matches = data.columns_named(name);
    if (matches.size() != 1) {
      refuse(
          "the model wants one column '{}', and {} has {}. {} Choose one with --columns {}=NAME, "
          "or by its number.",
          name, source_, matches.size(), data.list_columns(), name);
    }
    return matches[0];
  }

  // The columns NAME1, NAME2 and so on, or from NAME0.
  std::vector<std::size_t> find_numbered(const std::string& name) {
    const table::Table& data = parsed(renamed(name));
    const std::string stem = table::name_key(renamed(name));
    std::map<double, std::size_t> by_number;
    for (std::size_t column = 0; column < data.names().size(); ++column) {
      std::string key = table::name_key(data.names()[column]);
      std::erase_if(key, [](char c) { return c == '[' || c == ']'; });
      if (key.size() <= stem.size() || !key.starts_with(stem) ||
          key.find_first_not_of("0123456789", stem.size()) != key.npos)
        continue;
      if (!by_number.emplace(std::stod(key.substr(stem.size(), 100)), column).second) {
        refuse("{}: column {} repeats a column of the matrix '{}'. Rename one.", source_,
               data.label(column), name);
      }
    }
    if (by_number.empty()) {
      refuse(
          "the model wants the matrix '{0}', as columns {0}1, {0}2 and so on, and {1} has none. "
          "{2}",
          renamed(name), source_, data.list_columns());
    }
    std::vector<std::size_t> columns;
    columns.reserve(by_number.size());
    for (const auto& [number, column] : by_number) columns.push_back(column);
    return columns;
  }

  template <class Visit>
  void for_each_kept(const Visit& visit) const {
    const table::RowFilter filter(*table_, conditions_);
    bool any = false;
    table_->for_each_row([&](table::Table::Row& row) {
      if (!filter.keeps(row)) return;
      any = true;
      visit(row);
    });
    if (!any)
      refuse("--where keeps none of the {} rows of {}. Loosen the conditions.", table_->row_count(),
             source_);
  }

  std::string text_;
  std::string source_;
  std::map<std::string, std::string> renames_;
  std::vector<table::Condition> conditions_;
  std::shared_ptr<const table::Table> table_;
};

class MemoryData final : public ModelData {
 public:
  MemoryData(std::map<std::string, DataArray> arrays, std::string remedy)
      : arrays_(std::move(arrays)), remedy_(std::move(remedy)) {}

  std::string source() const override { return "the data"; }

  DataArray numbers(const std::string& name, int dimensions) override {
    if (!arrays_.contains(name)) refuse("the model wants the data '{}'. {}", name, remedy_);
    const DataArray& array = arrays_.at(name);
    const bool fits = dimensions == 0
                          ? array.values.size() == 1
                          : array.columns == 1 || (dimensions == 2 && array.columns > 0);
    if (!fits || array.values.empty() || array.values.size() % array.columns != 0) {
      refuse("the data '{}' are empty, or not of the shape that the model wants.", name);
    }
    for (std::size_t k = 0; k < array.values.size(); ++k) {
      if (!std::isfinite(array.values[k]))
        refuse("item {} of the data '{}' is not finite. Correct it.", k + 1, name);
    }
    return array;
  }

  std::vector<std::string> texts(const std::string& name) override {
    std::vector<std::string> labels;
    for (const double value : numbers(name, 1).values) labels.push_back(fmt::format("{}", value));
    return labels;
  }

 private:
  std::map<std::string, DataArray> arrays_;
  std::string remedy_;
};

}  // namespace

std::unique_ptr<ModelData> table_data(std::string text, const std::string& source,
                                      const std::map<std::string, std::string>& renames,
                                      std::span<const std::string> where) {
  return std::make_unique<TableData>(std::move(text), source, renames, where);
}

std::unique_ptr<ModelData> table_data(std::shared_ptr<const table::Table> rows,
                                      const std::map<std::string, std::string>& renames,
                                      std::span<const std::string> where) {
  return std::make_unique<TableData>(std::move(rows), renames, where);
}

std::unique_ptr<ModelData> open_model_data(const std::string& file,
                                           const std::map<std::string, std::string>& renames,
                                           std::span<const std::string> where) {
  if (file.empty())
    return std::make_unique<MemoryData>(std::map<std::string, DataArray>(),
                                        "Give them with --data FILE.");
  std::string text = table::read_text_file(file);
  const std::size_t first = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  if (!file.ends_with(".json") && (first == text.npos || text[first] != '{')) {
    return table_data(std::move(text), file, renames, where);
  }
  if (!where.empty())
    refuse("--where chooses the rows of a table, and {} is JSON. Leave it out.", file);

  return json_data(text, file, renames);
}

std::unique_ptr<ModelData> data_in_memory(std::map<std::string, DataArray> arrays) {
  return std::make_unique<MemoryData>(std::move(arrays), "Add them.");
}

}  // namespace tercet
