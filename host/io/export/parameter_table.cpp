#include "host/io/export/parameter_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "host/base/refuse.hpp"
#include "host/io/export/interval.hpp"
#include "host/io/export/tex.hpp"
#include "host/io/table/numbers.hpp"

namespace tercet {
namespace {

using Cells = std::vector<std::string>;

// Each run's parameters, and then the derived quantities; or else the wanted ones in their order,
// which may be fixed in all runs.
std::vector<std::string> row_names(std::span<const RunRecord> runs,
                                   const std::vector<std::string>& wanted) {
  std::vector<std::string> all;
  for (const RunRecord& run : runs) std::ranges::copy(run.parameter_names(), back_inserter(all));
  for (const RunRecord& run : runs) std::ranges::copy(run.names, back_inserter(all));
  std::vector<std::string> chosen = wanted.empty() ? all : std::vector<std::string>();
  for (const RunRecord& run : runs) {
    for (const auto& [name, prior] : run.priors) {
      if (table::parse_number(prior)) all.push_back(name);
    }
  }
  for (const std::string& each : wanted) {
    const std::size_t before = chosen.size();
    std::ranges::copy_if(all, back_inserter(chosen), [&](const std::string& name) {
      return name == each || name.starts_with(each + '[');
    });
    if (chosen.size() > before) continue;
    const std::span names = runs[0].names;
    refuse("no run has a parameter '{}'. Choose from names such as {}.", each,
           fmt::join(names.first(std::min<std::size_t>(names.size(), 30)), ", "));
  }
  std::set<std::string> seen;
  std::erase_if(chosen, [&](const std::string& name) { return !seen.insert(name).second; });
  return chosen;
}

// Empty where the run has no such value.
Cells cells_of_run(const RunRecord& run, const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < run.names.size(); ++i) places[run.names[i]] = i;
  const std::unordered_map<std::string_view, std::string_view> stated(run.priors.begin(),
                                                                      run.priors.end());
  const std::vector<std::optional<Prior>> priors = run.parsed_priors();
  Cells cells;
  for (const std::string& name : names) {
    if (!places.contains(name)) {
      const auto fixed = table::parse_number(stated.contains(name) ? stated.at(name) : "");
      cells.push_back(fixed ? quoted_interval({*fixed, 0, 0}) : "");
      continue;
    }
    const std::size_t i = places.at(name);
    std::vector<double> draws = run.draws().columns[i];
    // An angle is unrolled around its centre, as in the summary.
    if (const std::optional<Prior>& prior = priors[i]; prior && prior->periodic) {
      for (double& value : draws) value = prior->wrap(value, run.marginals[i].q50);
    }
    cells.push_back(quoted_interval(central_interval(std::move(draws))));
  }
  return cells;
}

std::string latex_table(const std::vector<Cells>& rows) {
  std::string text =
      fmt::format("\\begin{{tabular}}{{l{}}}\n\\hline\n", std::string(rows[0].size() - 1, 'c'));
  for (const Cells& row : rows) {
    // The space keeps one row's lower error from the next one's upper error.
    text += fmt::format("{} \\\\{}\n", fmt::join(row, " & "),
                        &row == rows.data() ? "\n\\hline\\noalign{\\smallskip}" : "[3pt]");
  }
  return text + "\\hline\n\\end{tabular}\n";
}

std::string markdown_table(std::vector<Cells> rows) {
  rows.insert(rows.begin() + 1, Cells(rows[0].size(), ":-:"))->front() = ":--";
  std::string text;
  for (const Cells& row : rows) text += fmt::format("| {} |\n", fmt::join(row, " | "));
  return text;
}

std::vector<std::string> table_warnings(std::span<const RunRecord> runs) {
  std::vector<std::string> warnings;
  for (const RunRecord& run : runs) {
    if (!run.verdict.is_ok())
      warnings.push_back(fmt::format("{} is unreliable, which the table hides.", run.folder));
    if (run.modes.empty() || !has_modes(run.modes)) continue;
    warnings.push_back(fmt::format(
        "{} has several modes, which a median and its interval describe poorly.", run.folder));
  }
  return warnings;
}

}  // namespace

ParameterTable parameter_table(std::span<const RunRecord> runs, TableFormat format,
                               const std::vector<std::string>& wanted,
                               const std::vector<std::string>& titles) {
  if (!titles.empty() && titles.size() != runs.size())
    refuse("there are {} titles for {} runs. Give one for each.", titles.size(), runs.size());
  for (const std::string& title : titles) {
    if (!label_fault(title).empty()) refuse("the title '{}' {}.", title, label_fault(title));
  }
  const bool is_latex = format == TableFormat::latex;
  const auto as_text = is_latex ? as_latex : as_markdown;
  const std::vector<std::string> names = row_names(runs, wanted);
  std::vector<Cells> rows = {{"Parameter"}};
  for (const std::string& name : names) {
    std::string label;
    for (const RunRecord& run : runs) label = label.empty() ? run.label_of(name) : label;
    rows.push_back({as_text(name, label)});
  }
  for (std::size_t k = 0; k < runs.size(); ++k) {
    rows[0].push_back(
        as_text(runs.size() > 1 ? runs[k].folder : "Value", titles.empty() ? "" : titles[k]));
    const Cells cells = cells_of_run(runs[k], names);
    for (std::size_t i = 0; i < cells.size(); ++i)
      rows[i + 1].push_back(!cells[i].empty() ? '$' + cells[i] + '$' : is_latex ? "--" : "–");
  }
  return {is_latex ? latex_table(rows) : markdown_table(rows), table_warnings(runs)};
}

}  // namespace tercet
