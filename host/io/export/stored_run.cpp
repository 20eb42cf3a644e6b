#include "host/io/export/stored_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/base/input_error.hpp"
#include "host/base/prior_text.hpp"
#include "host/io/results/run_directory.hpp"
#include "host/models/header/cache.hpp"
#include "host/samplers/nested/graveyard.hpp"

namespace tercet {
namespace {

using nlohmann::json;

const json& at_pointer(const json& summary, std::string_view path) {
  static const json absent;
  const json::json_pointer pointer{std::string(path)};
  return summary.contains(pointer) ? summary.at(pointer) : absent;
}

std::string as_text(const json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
}

}  // namespace

StoredRun::StoredRun(const std::filesystem::path& folder)
    : folder(folder),
      saved(load_run(folder)),
      summary_(std::make_shared<json>(json::parse(read_file(folder / summary_file_name)))) {}

double StoredRun::number(const std::string& pointer) const {
  const json& value = at_pointer(*summary_, pointer);
  return value.is_number() ? value.get<double>() : not_applicable;
}

std::string StoredRun::text(const std::string& pointer) const {
  return as_text(at_pointer(*summary_, pointer));
}

std::vector<std::string> StoredRun::texts(const std::string& pointer) const {
  std::vector<std::string> all;
  for (const json& item : at_pointer(*summary_, pointer)) all.push_back(as_text(item));
  return all;
}

double StoredRun::marginal(const std::string& name, const std::string& key) const {
  return number((json::json_pointer("/parameters") / name / key).to_string());
}

std::vector<std::string> StoredRun::prior_options() const {
  std::vector<std::string> all;
  for (const auto& item : at_pointer(*summary_, "/priors").items())
    all.push_back(item.key() + '=' + as_text(item.value()));
  return all;
}

std::optional<Prior> StoredRun::prior(const std::string& name) const {
  const std::string form = text((json::json_pointer("/priors") / name).to_string());
  try {
    if (!form.empty()) return parse_prior(form, {name, {}});
  } catch (const InputError&) {
    // A distribution from Python.
  }
  return std::nullopt;
}

SavedTable StoredRun::draws(std::vector<std::string> names) const {
  names.insert(names.begin(), "chain");
  SavedTable table = read_saved_table(folder / draws_file_name, names);
  count_chains(table);
  return table;
}

std::optional<SavedTable> StoredRun::beside(const SavedTable& draws, std::string_view file) const {
  if (!std::filesystem::exists(folder / file)) return std::nullopt;
  SavedTable table = read_saved_table(folder / file);
  if (table.column("chain") != draws.column("chain")) {
    throw InputError(fmt::format("{} and {} do not have the same rows. Restore them, or run again.",
                                 table.source, draws.source));
  }
  return table;
}

std::optional<SavedTable> StoredRun::sample_stats(const SavedTable& draws) const {
  return beside(draws, sample_stats_file_name);
}

std::optional<SavedTable> StoredRun::pointwise(const SavedTable& draws) const {
  return beside(draws, pointwise_file_name);
}

std::optional<SavedTable> StoredRun::dead_points(std::vector<std::string> names) const {
  const std::filesystem::path file = folder / dead_points_file_name;
  if (!std::filesystem::exists(file)) return std::nullopt;
  names.insert(names.end(),
               {"log_like", "log_like_birth", "log_weight", "live_points", "log_volume"});
  return read_saved_table(file, names);
}

int count_chains(const SavedTable& draws) {
  const std::vector<double>& chain = draws.columns.front();
  const std::size_t length = std::max<std::size_t>(1, std::ranges::count(chain, chain.front()));
  for (std::size_t row = 0; row < chain.size(); ++row) {
    if (chain[row] == chain[row - row % length] && chain.size() % length == 0) continue;
    throw InputError(
        fmt::format("{} does not hold whole chains, one after another. Restore it, or run again.",
                    draws.source));
  }
  return static_cast<int>(chain.size() / length);
}

Estimate log_z_of(const SavedTable& dead_points) {
  const std::vector<double>& log_like = dead_points.column("log_like");
  const std::vector<double>& live = dead_points.column("live_points");
  Graveyard graveyard(host_device());
  for (std::size_t k = 0; k < log_like.size(); ++k)
    graveyard.add_death(log_like[k], static_cast<int>(live[k]));
  Descent descent;
  std::move(graveyard).finish(descent);
  return {descent.dead.log_z, descent.dead.log_z_err};
}

}  // namespace tercet
