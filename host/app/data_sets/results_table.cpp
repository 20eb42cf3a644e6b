#include "host/app/data_sets/results_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/io/results/ordered_json.hpp"
#include "host/io/results/run_record.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/numbers.hpp"

namespace tercet {
namespace {

// The table runs in this order, and within a part in order of first appearance.
enum class Section { heading, parameters, constants, ending };

// The least or, with a `sign` of 1, the greatest of the parameters' finite figures.
double worst_over(const RunRecord& row, double Marginal::*figure, double sign) {
  double worst = not_applicable;
  for (const Marginal& marginal : row.marginals) {
    if (std::isfinite(marginal.*figure)) worst = std::fmax(worst, sign * marginal.*figure);
  }
  return sign * worst;
}

class Grid {
 public:
  void add(const RunRecord& row) {
    cells_.emplace_back();
    const bool is_fitted = row.verdict.name != error_verdict;
    const auto count = [&](std::size_t value) { return is_fitted ? std::to_string(value) : ""; };
    const auto head = [&](const std::string& name, const auto& value) {
      put(Section::heading, name, value);
    };
    head("data_set", row.data_set);
    head("verdict", row.verdict.name);
    head("rows", count(row.data.rows));
    head("sampler", row.sampler);
    head("ess", worst_over(row, &Marginal::ess_bulk, -1));
    head("rhat", worst_over(row, &Marginal::rhat, 1));
    head("log_z", row.log_z.value);
    head("log_z_err", row.log_z.error);
    head("modes", count(row.mode_count));
    head("first_mode_weight", row.modes.empty() ? not_applicable : row.modes[0].weight);
    head("period", row.period.value);
    head("period_sd", row.period.error);
    head("log_odds_signal", row.log_odds_signal.value);
    head("chi2_per_dof", row.best_fit.chi2_per_dof);
    put(Section::ending, "folder", row.folder);
    columns_[column(Section::ending, "reason")].filled = true;
    put(Section::ending, "reason", fmt::to_string(fmt::join(row.verdict.reasons, " ")));
    put(Section::ending, "notes", fmt::to_string(fmt::join(row.notes, " ")));
    for (std::size_t i = 0; i < row.names.size(); ++i) {
      const Marginal& m = row.marginals[i];
      for (const auto& [figure, value] : {std::pair("_mean", m.mean),
                                          {"_sd", m.sd},
                                          {"_q05", m.q05},
                                          {"_q50", m.q50},
                                          {"_q95", m.q95}})
        put(Section::parameters, row.names[i] + figure, value);
    }
    for (const auto& [name, value] : row.constants) put(Section::constants, name, value);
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

  // A number has the digits that it has in a summary.
  static std::string cell_of(double value) { return std::isfinite(value) ? to_line(value) : ""; }
  static std::string cell_of(const std::string& text) { return text_cell(text); }

  template <class Value>
  void put(Section section, const std::string& name, const Value& value) {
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

void write_results_table(std::span<const RunRecord> rows,
                         const std::function<void(std::string_view)>& write) {
  Grid grid;
  for (const RunRecord& row : rows) grid.add(row);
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
