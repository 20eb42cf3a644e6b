#include "host/app/data_sets/results_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "host/io/table/cell_text.hpp"
#include "host/io/table/numbers.hpp"

namespace tercet {
namespace {

using Row = nlohmann::ordered_json;

// The table runs in this order, and within a part in order of first appearance.
enum class Section { heading, parameters, constants, ending };

const std::vector<std::string> heading = {
    "data_set",        "verdict",     "rows",  "sampler",           "ess",    "rhat",
    "log_z",           "log_z_err",   "modes", "first_mode_weight", "period", "period_sd",
    "log_odds_signal", "chi2_per_dof"};

std::string cell_of(const Row& value) {
  if (value.is_string()) return text_cell(value.get_ref<const std::string&>());
  return value.is_null() ? "" : value.dump();
}

std::string joined(const Row& sentences) {
  return fmt::format("{}", fmt::join(sentences.get<std::vector<std::string>>(), " "));
}

Row worst_over(const Row& parameters, const char* figure, double sign) {
  Row worst;
  for (const Row& parameter : parameters) {
    const Row& value = parameter.at(figure);
    if (value.is_number() &&
        (worst.is_null() || sign * value.get<double>() > sign * worst.get<double>()))
      worst = value;
  }
  return worst;
}

class Grid {
 public:
  Grid() {
    for (const std::string& name : heading) column(Section::heading, name);
    column(Section::ending, "folder");
    columns_[column(Section::ending, "reason")].filled = true;
  }

  void add(const Row& row) {
    cells_.emplace_back();
    const auto add_cell = [&](const std::string& name, const Row& value) {
      put(Section::heading, name, value);
    };
    for (const char* key : {"data_set", "verdict", "sampler", "log_z", "log_z_err", "period",
                            "period_sd", "log_odds_signal"})
      add_cell(key, row.value(key, Row()));
    put(Section::ending, "folder", row.value("folder", Row()));
    put(Section::ending, "reason", joined(row.at("reasons")));
    if (!row.contains("parameters")) return;

    put(Section::ending, "notes", joined(row.at("notes")));
    const Row& parameters = row.at("parameters");
    add_cell("rows", row.at("data").at("rows"));
    add_cell("ess", worst_over(parameters, "ess_bulk", -1));
    add_cell("rhat", worst_over(parameters, "rhat", 1));
    add_cell("modes", row.at("mode_count"));
    if (!row.at("modes").empty()) add_cell("first_mode_weight", row["modes"][0].at("weight"));
    add_cell("chi2_per_dof", row.at("best_fit").at("chi2_per_dof"));
    for (const auto& [name, figures] : parameters.items()) {
      for (const char* figure : {"mean", "sd", "q05", "q50", "q95"})
        put(Section::parameters, name + '_' + figure, figures.at(figure));
    }
    for (const auto& [name, value] : row.at("constants").items())
      put(Section::constants, name, value);
  }

  void write(const std::function<void(std::string_view)>& sink) const {
    std::vector<std::size_t> shown;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].filled) shown.push_back(i);
    }
    std::ranges::stable_sort(shown, {}, [&](std::size_t i) { return columns_[i].section; });
    std::vector<std::string_view> line(columns_.size());
    const auto write_line = [&] {
      std::string text;
      for (const std::size_t i : shown) text.append(std::exchange(line[i], "")).push_back(',');
      text.back() = '\n';
      sink(text);
    };
    std::ranges::transform(columns_, line.begin(),
                           [](const Column& each) { return std::string_view(each.title); });
    write_line();
    for (const Cells& cells : cells_) {
      std::size_t start = 0;
      for (const auto& [index, length] : cells.places) {
        line[index] = std::string_view(cells.text).substr(start, length);
        start += length;
      }
      write_line();
    }
  }

 private:
  struct Column {
    Section section;
    std::string title;
    bool filled = false;
  };

  struct Cells {
    std::string text;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> places;  // Column and length.
  };

  std::size_t column(Section section, const std::string& name) {
    const auto [place, is_new] = places_.try_emplace(name, columns_.size());
    if (is_new) columns_.push_back({section, text_cell(name)});
    return place->second;
  }

  void put(Section section, const std::string& name, const Row& value) {
    const std::size_t index = column(section, name);
    const std::string cell = cell_of(value);
    if (cell.empty()) return;
    columns_[index].filled = true;
    cells_.back().text += cell;
    cells_.back().places.emplace_back(index, cell.size());
  }

  std::vector<Column> columns_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<Cells> cells_;
};

}  // namespace

void write_results_table(std::span<const std::string> rows,
                         const std::function<void(std::string_view)>& write) {
  Grid grid;
  for (const std::string& row : rows) grid.add(Row::parse(row));
  grid.write(write);
}

std::string text_cell(std::string_view text) {
  std::string cell;
  // A spreadsheet that splits at semicolons starts a cell after each one, quotes or not.
  bool starts_cell =
      !table::parse_number(text) || text.find_first_not_of("+-.0123456789") != text.npos;
  for (const char c : text) {
    const bool is_control = static_cast<unsigned char>(c) < ' ' || c == '\x7F';
    if (starts_cell && table::is_one_of(c, "=+-@")) cell += '\'';
    cell += is_control ? ' ' : c;
    if (c == '"') cell += c;
    starts_cell = c == ';' || (starts_cell && (is_control || c == ' ' || c == '"'));
  }
  return cell.find_first_of(",;\"#% ") == cell.npos ? cell : '"' + cell + '"';
}

}  // namespace tercet
