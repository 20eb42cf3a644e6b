#include "host/io/results/run_record.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "host/base/prior_text.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/results/fitted_data.hpp"
#include "host/io/results/summary_json.hpp"

namespace tercet {

namespace fs = std::filesystem;

std::size_t RunRecord::index_of(const std::string& name) const {
  return std::ranges::find(names, name) - names.begin();
}

std::string RunRecord::label_of(const std::string& name) const {
  const auto found = std::ranges::find(labels, name, &Texts::value_type::first);
  return found == labels.end() ? "" : found->second;
}

std::vector<std::string> RunRecord::parameter_names() const {
  const std::set<std::string> others(derived.begin(), derived.end());
  std::vector<std::string> own = names;
  std::erase_if(own, [&](const std::string& name) { return others.contains(name); });
  return own;
}

std::optional<Estimate> RunRecord::evidence() const {
  if (!std::isfinite(log_z.value)) return std::nullopt;
  return Estimate{log_z.value, std::fmax(log_z.error, 0)};
}

double RunRecord::diagnostic(std::string_view name) const {
  const auto among = [&](const std::vector<Statistic>& all) {
    const auto found = std::ranges::find(all, name, &Statistic::name);
    return found != all.end() ? found->value : not_applicable;
  };
  double largest = among(diagnostics);
  for (const Source& source : merged) largest = std::fmax(largest, among(source.diagnostics));
  return largest;
}

std::vector<std::optional<Prior>> RunRecord::parsed_priors() const {
  const std::unordered_map<std::string_view, std::string_view> forms(priors.begin(), priors.end());
  std::vector<std::optional<Prior>> parsed(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    try {
      if (forms.contains(names[i])) parsed[i] = parse_prior(forms.at(names[i]), {names[i], {}});
    } catch (const InputError&) {
      // A distribution from Python is stored in words that only a person reads.
    }
  }
  return parsed;
}

bool RunRecord::has_file(std::string_view name) const {
  return fs::exists(fs::path(folder) / name);
}

SavedTable RunRecord::read_draws(const std::vector<std::string>& wanted) const {
  return read_saved_chains(fs::path(folder) / draws_file_name, wanted);
}

std::optional<SavedTable> RunRecord::read_beside(const SavedTable& draws,
                                                 std::string_view name) const {
  if (!has_file(name)) return std::nullopt;
  SavedTable table = read_saved_chains(fs::path(folder) / name, {});
  if (table.chains != draws.chains || table.rows() != draws.rows()) {
    refuse("{} and {} do not have the same rows. Restore them, or run again.", table.source,
           draws.source);
  }
  return table;
}

std::optional<SavedTable> RunRecord::read_dead_points(std::vector<std::string> wanted) const {
  if (!has_file(dead_points_file_name)) return std::nullopt;
  wanted.insert(wanted.end(), death_columns.begin(), death_columns.end());
  return read_saved_table(fs::path(folder) / dead_points_file_name, wanted);
}

void RunRecord::read_files() {
  for (const std::string_view name : {fitted_data_file_name, fitted_covariance_file_name}) {
    if (has_file(name)) texts.push_back({name, read_file(fs::path(folder) / name)});
  }
  tables.emplace(draws_file_name, read_draws(names));
  for (const std::string_view name : {sample_stats_file_name, pointwise_file_name}) {
    if (auto table = read_beside(draws(), name)) tables.emplace(name, std::move(*table));
  }
  if (auto dead = read_dead_points(names)) tables.emplace(dead_points_file_name, std::move(*dead));
}

void RunRecord::save(const RunDirectory& directory, ThreadPool& pool, std::vector<RunTable> others,
                     Interrupt interrupt) const {
  for (const auto& [name, table] : tables) {
    const auto fill = [&columns = table.columns](i64 row, double* values) {
      for (const std::vector<double>& column : columns) *values++ = column[row];
    };
    others.push_back({name, {table.names, table.chains, table.length(), fill}});
  }
  std::vector<RunText> all = texts;
  all.push_back({summary_file_name, to_text(write_summary(*this))});
  directory.save(all, others, pool, interrupt);
}

RunRecord load_run(const fs::path& folder) { return read_summary(load_summary(folder), folder); }

}  // namespace tercet
