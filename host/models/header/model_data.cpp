#include "host/models/header/model_data.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/labels.hpp"
#include "host/io/table/where.hpp"

namespace tercet {
namespace {

constexpr std::string_view imputing_hint = " A model can also infer it, with m.impute().";

class TableData final : public ModelData {
 public:
  TableData(std::function<table::Table(const table::Wanted&)> open, std::string source,
            std::map<std::string, std::string> renames, std::span<const std::string> where)
      : open_(std::move(open)),
        source_(std::move(source)),
        renames_(std::move(renames)),
        where_(where.begin(), where.end()) {}

  table::Reading reading() const override { return table_ ? table_->reading : table::Reading(); }
  std::string source() const override { return source_; }

  DataArray numbers(const std::string& name, int dimensions) override {
    if (dimensions == 0)
      refuse("the model wants the single number '{}', and {} is a table. Give the data as JSON.",
             name, source_);
    const std::vector<std::size_t> columns =
        dimensions == 1 ? std::vector{find(name)} : find_numbered(name);
    note_role(name, table_->name_of(columns[0]) +
                        (columns.size() > 1 ? " to " + table_->name_of(columns.back()) : ""));
    require_memory(3.0 * sizeof(double) * table_->row_count() * columns.size(),
                   fmt::format("'{}' in {}", name, source_), table::shorten_table);
    DataArray array = {{}, dimensions, static_cast<int>(columns.size())};
    table_->for_each_row([&](table::Table::Row& row) {
      for (const std::size_t column : columns) {
        const bool could_impute = dimensions == 1 && row.is_missing(column);
        array.values.push_back(row.require_number(column, could_impute ? imputing_hint : ""));
      }
    });
    return array;
  }

  DataArray numbers_with_gaps(const std::string& name) override {
    const std::size_t column = find(name);
    note_role(name, table_->name_of(column));
    DataArray array;
    table_->for_each_row([&](table::Table::Row& row) {
      array.values.push_back(row.is_missing(column) ? std::nan("") : row.require_number(column));
    });
    return array;
  }

  std::vector<std::string> texts(const std::string& name) override {
    const std::size_t column = find(name);
    note_role(name, table_->name_of(column));
    std::vector<std::string> labels;
    table_->for_each_row([&](table::Table::Row& row) {
      if (row.lacks_label(column))
        row.refuse_cell(column, "the category is missing. Fill it in, or remove the row.");
      labels.emplace_back(row.text(column));
    });
    table::refuse_lookalikes(labels, source_, renamed(name));
    return labels;
  }

 private:
  // The first name that is wanted tells the header from the titles.
  const table::Table& parsed(const std::string& wanted) {
    if (!table_) {
      table::Wanted names;
      names.add(wanted);
      names.add(wanted + "1");
      const table::Table whole = open_(names);
      table_ = whole.subset(table::rows_where(whole, where_));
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
    for (std::size_t column = 0; column < data.width(); ++column) {
      std::string key = table::name_key(data.columns()[column].name);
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

  void note_role(const std::string& name, std::string columns) {
    auto& roles = table_->reading.roles;
    if (std::ranges::none_of(roles, [&](const auto& role) { return role.first == name; }))
      roles.emplace_back(name, std::move(columns));
  }

  std::function<table::Table(const table::Wanted&)> open_;
  std::string source_;
  std::map<std::string, std::string> renames_;
  std::vector<std::string> where_;
  std::optional<table::Table> table_;
};

class MemoryData final : public ModelData {
 public:
  MemoryData(std::map<std::string, DataArray> arrays, table::Options options, std::string remedy)
      : arrays_(std::move(arrays)), options_(std::move(options)), remedy_(std::move(remedy)) {}

  std::string source() const override { return "the data"; }

  DataArray numbers(const std::string& name, int dimensions) override {
    return read(name, dimensions, Gaps::refused);
  }

  DataArray numbers_with_gaps(const std::string& name) override {
    return read(name, 1, Gaps::kept);
  }

  std::vector<std::string> texts(const std::string& name) override {
    std::vector<std::string> labels =
        arrays_.contains(name) ? arrays_.at(name).labels : std::vector<std::string>();
    if (labels.empty()) {
      for (const double value : numbers(name, 1).values) labels.push_back(fmt::format("{}", value));
    }
    for (std::string& label : labels) {
      label = std::string(table::trim(label));
      if (label.empty())
        refuse("item {} of the data '{}' is missing. Fill it in.", &label - labels.data() + 1,
               name);
    }
    table::refuse_lookalikes(labels, source(), name);
    return labels;
  }

 private:
  DataArray read(const std::string& name, int dimensions, Gaps gaps) const {
    if (!arrays_.contains(name)) refuse("the model wants the data '{}'. {}", name, remedy_);
    DataArray array = arrays_.at(name);
    if (array.values.size() < array.labels.size())
      refuse("the data '{}' are text, and the model wants numbers. Convert them.", name);
    const bool fits = dimensions == 0
                          ? array.values.size() == 1
                          : array.columns == 1 || (dimensions == 2 && array.columns > 0);
    if (!fits || array.values.empty() || array.values.size() % array.columns != 0) {
      refuse("the data '{}' are empty, or not of the shape that the model wants.", name);
    }
    screen(array, fmt::format("the data '{}'", name), options_, gaps);
    return array;
  }

  std::map<std::string, DataArray> arrays_;
  table::Options options_;
  std::string remedy_;
};

}  // namespace

std::unique_ptr<ModelData> table_data(std::function<table::Table(const table::Wanted&)> open,
                                      const std::string& source,
                                      const std::map<std::string, std::string>& renames,
                                      std::span<const std::string> where) {
  return std::make_unique<TableData>(std::move(open), source, renames, where);
}

std::unique_ptr<ModelData> data_in_memory(std::map<std::string, DataArray> arrays,
                                          const table::Options& options,
                                          const std::string& remedy) {
  return std::make_unique<MemoryData>(std::move(arrays), options, remedy);
}

void screen(DataArray& array, const std::string& name, const table::Options& options, Gaps gaps) {
  table::Placeholders placeholders;
  for (std::size_t k = 0; k < array.values.size(); ++k) {
    double& value = array.values[k];
    if (!std::isnan(value) && !options.declares_missing(value)) {
      placeholders.note(value, k + 1);
    } else if (gaps == Gaps::kept) {
      value = std::nan("");
    } else {
      refuse("item {} of {} is missing. Fill it in, or remove it.{}", k + 1, name,
             array.dimensions == 1 ? imputing_hint : "");
    }
  }
  if (const std::string fault = placeholders.fault("item", options); !fault.empty())
    refuse("{}, {}", name, fault);
}

}  // namespace tercet
