#include "host/io/results/saved_run.hpp"

#include <fmt/format.h>

#include <cmath>
#include <fstream>

#include "host/base/input_error.hpp"
#include "host/io/results/manifest.hpp"
#include "host/io/results/run_directory.hpp"

namespace tercet {
namespace {

constexpr int deepest_nesting = 32;

[[noreturn]] void refuse_summary(const std::filesystem::path& folder, const std::exception& error) {
  throw InputError(fmt::format("{} is not a whole summary of a run: {}. Run it again.",
                               (folder / summary_file_name).string(), error.what()));
}

// They are stored in the order of the names, unless another program has sorted the keys.
std::vector<double> values_of(const Json& object, const std::vector<std::string>& names) {
  std::vector<double> values;
  auto next = object.begin();
  for (const std::string& name : names) {
    const Json& value = next != object.end() && next.key() == name ? *next++ : object.at(name);
    values.push_back(value.is_null() ? not_applicable : value.get<double>());
  }
  return values;
}

void read_fields(const Json& summary, SavedRun& saved) {
  saved.model = summary.at("model");
  saved.data_hash = summary.at("data").at("hash");
  saved.reliable = summary.at("verdict") == verdict_of({});
  if (!summary.at("log_z").is_null()) saved.log_z = {summary.at("log_z"), summary.at("log_z_err")};
  for (const auto& parameter : summary.at("parameters").items())
    saved.names.push_back(parameter.key());
  for (const Json& stored : summary.at("modes")) {
    Mode& mode = saved.modes.emplace_back();
    mode.weight = stored.at("weight");
    mode.center = values_of(stored.at("center"), saved.names);
    mode.sd = values_of(stored.at("sd"), saved.names);
  }
}

}  // namespace

Json load_summary(const std::filesystem::path& folder) {
  const std::string file = (folder / summary_file_name).string();
  if (std::error_code absent; std::filesystem::exists(folder / data_sets_manifest, absent)) {
    throw InputError(
        fmt::format("{} holds many data sets. Fit them with --save-draws, and name a folder in {}.",
                    folder.string(), (folder / "runs").string()));
  }
  std::ifstream stream(file);
  if (!stream || std::filesystem::is_directory(file)) {
    throw InputError(
        fmt::format("cannot read {}. Name a folder that tercet run --out wrote.", file));
  }
  Json summary;
  int format = 0;
  try {
    summary = parse_ordered(stream, deepest_nesting);
    format = summary.at("format");
  } catch (const std::exception& error) {
    refuse_summary(folder, error);
  }
  if (format != summary_format) {
    throw InputError(
        fmt::format("{} has format {}, and this version reads format {}. Use a newer Tercet.", file,
                    format, summary_format));
  }
  return summary;
}

SavedRun load_run(const std::filesystem::path& folder) {
  SavedRun saved;
  saved.folder = folder.string();
  try {
    read_fields(load_summary(folder), saved);
  } catch (const Json::exception& error) {
    refuse_summary(folder, error);
  }
  return saved;
}

StartingMode starting_mode(const SavedRun& saved, int number, const Setup& setup) {
  const std::vector<std::string> names = setup.target.shown_names();
  if (std::ranges::any_of(setup.target.parameters, &Parameter::hidden)) {
    throw InputError(
        "--start-from does not apply to a model whose priors depend on parameters. Narrow a prior "
        "instead.");
  }
  if (!std::ranges::is_permutation(saved.names, names)) {
    throw InputError(fmt::format(
        "--start-from {}: that run has the parameters {}, and this one {}. Free the same ones.",
        saved.folder, fmt::join(saved.names, ", "), fmt::join(names, ", ")));
  }
  if (number > std::ssize(saved.modes)) {
    throw InputError(fmt::format("--mode {}: choose one from 1 to {}, the modes of {}.", number,
                                 saved.modes.size(), saved.folder));
  }
  const Mode& mode = saved.modes[number - 1];
  StartingMode start;
  for (const Parameter& parameter : setup.target.parameters) {
    const Prior& prior = parameter.prior;
    const auto i = std::ranges::find(saved.names, parameter.name) - saved.names.begin();
    if (!std::isfinite(prior.to_unconstrained(prior.natural(mode.center[i]))) ||
        !(mode.sd[i] > 0)) {
      throw InputError(
          fmt::format("--mode {}: {} = {:g} ± {:g} is no place to start under this run's prior. "
                      "Widen it, or choose another mode.",
                      number, parameter.name, mode.center[i], mode.sd[i]));
    }
    start.center.push_back(mode.center[i]);
    start.sd.push_back(mode.sd[i]);
  }
  return start;
}

Estimate log_bayes_factor(const SavedRun& one, const SavedRun& other) {
  for (const SavedRun* run : {&one, &other}) {
    if (run->log_z) continue;
    throw InputError(fmt::format(
        "{} has no evidence. Run it again with proper priors, and --sampler auto or nested.",
        run->folder));
  }
  if (one.data_hash != other.data_hash) {
    throw InputError(fmt::format(
        "{} and {} were fitted to different data, so their evidences cannot be compared. "
        "Run both on the same rows and columns.",
        one.folder, other.folder));
  }
  return {one.log_z->value - other.log_z->value, std::hypot(one.log_z->error, other.log_z->error)};
}

}  // namespace tercet
