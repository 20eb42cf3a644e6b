#include "python/bindings/comparison.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <sstream>

#include "host/app/comparison/saved_terms.hpp"
#include "host/base/refuse.hpp"
#include "host/io/export/parameter_table.hpp"
#include "host/io/results/summary_json.hpp"
#include "python/bindings/ctrl_c.hpp"

namespace tercet::python {
namespace {

// `draws` has an array for each parameter, or none.
void make_record(RunRecord* self, const std::string& summary, const std::string& name,
                 const std::vector<InArray>& draws) {
  constexpr int deepest_nesting = 32;
  std::istringstream text(summary);
  RunRecord& run = *new (self) RunRecord(read_summary(parse_ordered(text, deepest_nesting), name));
  SavedTable& table = run.tables[std::string(draws_file_name)];
  for (const InArray& column : draws)
    table.columns.emplace_back(column.data(), column.data() + column.size());
}

Loo saved_loo(const RunRecord& loaded, const std::filesystem::path& folder, bool hears_ctrl_c) {
  const RunRecord run = load_run(folder);
  if (to_line(write_marginals(run.names, run.marginals)) !=
      to_line(write_marginals(loaded.names, loaded.marginals)))
    refuse("the run in {} has changed since it was loaded. Load it again.", run.folder);
  return loo_of(loaded, saved_terms(run), available_threads(), hears_ctrl_c);
}

std::pair<std::string, std::string> json_and_text(const ModelComparison& comparison) {
  return {to_line(comparison.json()), comparison.text()};
}

}  // namespace

Loo loo_of(const RunRecord& run, const DrawColumns& terms, int threads, bool hears_ctrl_c) {
  std::atomic<bool> is_stopped = false;
  std::optional<CtrlC> ctrl_c;
  if (hears_ctrl_c) ctrl_c.emplace(is_stopped);
  ThreadPool pool(threads);
  return cross_validate(run, terms, pool, {&is_stopped});
}

void bind_comparison(nb::module_& module) {
  nb::class_<RunRecord>(module, "Record").def("__init__", make_record);
  const nb::class_<Loo> loo(module, "Loo");
  module.def("saved_loo", saved_loo, nb::call_guard<nb::gil_scoped_release>());
  module.def("bayes_factors",
             [](const std::vector<RunRecord>& runs) { return json_and_text(bayes_factors(runs)); });
  module.def("compare_predictions",
             [](const std::vector<RunRecord>& runs, const std::vector<Loo>& loos) {
               return json_and_text(compare_predictions(runs, loos));
             });
  module.def("parameter_table", [](const std::vector<RunRecord>& runs, const std::string& format,
                                   const std::vector<std::string>& wanted,
                                   const std::vector<std::string>& titles) {
    const auto index = std::ranges::find(table_format_names, format) - table_format_names.begin();
    if (index == std::ssize(table_format_names))
      refuse("there is no format '{}'. Choose {}.", format, fmt::join(table_format_names, " or "));
    const auto table = parameter_table(runs, static_cast<TableFormat>(index), wanted, titles);
    return std::pair(table.text, table.warnings);
  });
}

}  // namespace tercet::python
