#include "host/app/merge/finished_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "host/base/input_error.hpp"
#include "host/io/results/fitted_data.hpp"
#include "host/io/results/saved_run.hpp"
#include "host/io/results/saved_table.hpp"
#include "host/io/table/text_file.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr std::array table_names = {draws_file_name, sample_stats_file_name, pointwise_file_name,
                                    dead_points_file_name};

// Takes off the columns chain and draw, which must count as a run writes them.
void find_chains(const std::string& source, ResultTable& table) {
  const auto& columns = table.columns;
  bool in_order = table.names.size() > 2 && table.names[0] == "chain" && table.names[1] == "draw";
  const i64 rows = table.length;
  table.length = std::max<i64>(1, std::ranges::count(columns[0], 0));
  for (i64 row = 0; in_order && row < rows; ++row) {
    const auto [chain, draw] = std::div(row, table.length);
    in_order = columns[0][row] == static_cast<double>(chain) &&
               columns[1][row] == static_cast<double>(draw);
  }
  if (!in_order || rows % table.length != 0) {
    throw InputError(fmt::format(
        "{} does not hold whole chains in order, as the run saved them. Restore it.", source));
  }
  table.chains = static_cast<int>(rows / table.length);
  table.names.erase(table.names.begin(), table.names.begin() + 2);
  table.columns.erase(table.columns.begin(), table.columns.begin() + 2);
}

// As a saved summary has it.
void replace_nan_by_null(Json& value) {
  if (value.is_number_float() && !std::isfinite(value.get<double>())) value = nullptr;
  if (value.is_structured()) std::for_each(value.begin(), value.end(), replace_nan_by_null);
}

}  // namespace

const ResultTable* FinishedRun::table(std::string_view file_name) const {
  const auto found = std::ranges::find(tables, file_name, &ResultTable::file_name);
  return found != tables.end() ? &*found : nullptr;
}

FinishedRun load_finished_run(const std::filesystem::path& folder) {
  FinishedRun run = {folder.string(), load_summary(folder), {}};
  for (const std::string_view name : {fitted_data_file_name, fitted_covariance_file_name}) {
    if (std::filesystem::exists(folder / name))
      run.texts.push_back({name, table::read_bytes(folder / name)});
  }
  for (const std::string_view name : table_names) {
    if (name != draws_file_name && !std::filesystem::exists(folder / name)) continue;
    SavedTable saved = read_saved_table(folder / name);
    const auto rows = static_cast<i64>(saved.rows());
    run.tables.push_back({name, std::move(saved.names), 0, rows, std::move(saved.columns)});
    if (name == dead_points_file_name) continue;
    find_chains(saved.source, run.tables.back());
    if (run.tables.back().chains != run.draws().chains || rows != run.draws().rows())
      throw InputError(
          fmt::format("{} and the draws differ in length. Restore both.", saved.source));
  }
  return run;
}

FinishedRun finished_run(std::string name, Json summary, const std::vector<RunTable>& tables,
                         ThreadPool& pool) {
  replace_nan_by_null(summary);
  FinishedRun run = {std::move(name), std::move(summary), {}};
  for (const RunTable& source : tables) {
    const DrawColumns& columns = source.columns;
    ResultTable table = {source.file_name, columns.names, columns.chains, columns.length};
    table.columns.resize(table.names.size());
    for (std::vector<double>& column : table.columns) column.resize(table.rows());
    pool.for_each(pool.size(), [&](int k) {
      std::vector<double> values(table.names.size());
      for (i64 row = k * table.rows() / pool.size(); row < (k + 1) * table.rows() / pool.size();
           ++row) {
        columns.fill(row, values.data());
        for (std::size_t i = 0; i < values.size(); ++i) table.columns[i][row] = values[i];
      }
    });
    run.tables.push_back(std::move(table));
  }
  return run;
}

void save_finished_run(const RunDirectory& directory, const FinishedRun& run, ThreadPool& pool) {
  std::vector<RunTable> tables;
  for (const ResultTable& table : run.tables) {
    const auto fill = [&table](i64 row, double* values) {
      for (const std::vector<double>& column : table.columns) *values++ = column[row];
    };
    tables.push_back({table.file_name, {table.names, table.chains, table.length, fill}});
  }
  std::vector<RunText> texts = run.texts;
  texts.push_back({summary_file_name, to_text(run.summary)});
  directory.save(texts, tables, pool);
}

Draws sample_of(const ResultTable& draws) {
  const std::vector<std::size_t> picks = spread_indices(draws.rows(), {}, 4093);
  Draws sample(static_cast<int>(draws.names.size()), 1, std::ssize(picks));
  for (int i = 0; i < sample.dim(); ++i) {
    std::ranges::transform(picks, sample.parameter(i).begin(),
                           [&](std::size_t row) { return draws.columns[i][row]; });
  }
  return sample;
}

void send_finished_run(const FinishedRun& run, const std::function<void(std::string_view)>& send) {
  Json description = {{"name", run.name}, {"summary", run.summary}, {"tables", Json::object()}};
  for (const ResultTable& table : run.tables)
    description["tables"][std::string(table.file_name)] = {table.names, table.chains, table.length};
  const std::vector<std::uint8_t> packed = Json::to_cbor(description);
  send({reinterpret_cast<const char*>(packed.data()), packed.size()});
  for (const ResultTable& table : run.tables) {
    for (const std::vector<double>& column : table.columns)
      send({reinterpret_cast<const char*>(column.data()), column.size() * sizeof(double)});
  }
}

FinishedRun receive_finished_run(const std::function<std::string()>& receive) {
  Json description = Json::from_cbor(receive());
  FinishedRun run = {description["name"], std::move(description["summary"]), {}};
  for (const auto& entry : description["tables"].items()) {
    const Json& shape = entry.value();
    ResultTable table = {*std::ranges::find(table_names, entry.key()), shape[0], shape[1],
                         shape[2]};
    for (std::size_t i = 0; i < table.names.size(); ++i) {
      const std::string bytes = receive();
      std::vector<double>& column = table.columns.emplace_back(bytes.size() / sizeof(double));
      std::memcpy(column.data(), bytes.data(), bytes.size());
    }
    run.tables.push_back(std::move(table));
  }
  return run;
}

}  // namespace tercet
