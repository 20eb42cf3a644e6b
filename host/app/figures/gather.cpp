#include "host/app/figures/gather.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/app/figures/exact.hpp"
#include "host/app/figures/shown.hpp"
#include "host/app/measure/comparison.hpp"
#include "host/app/prediction/prediction.hpp"
#include "host/app/prediction/recall.hpp"
#include "host/app/run/set_up.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/results/fitted_data.hpp"
#include "host/io/results/ordered_json.hpp"
#include "host/samplers/grid/mesh.hpp"
#include "problems/built_in_model.hpp"
#include "problems/fitted_curve.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t deepest_summary = 32;

// A folder of arrays and their description, which python/tercet/figures/bundle.py reads.
class Bundle {
 public:
  explicit Bundle(fs::path folder) : folder_(std::move(folder)) {}

  Json array(std::span<const double> values) {
    const std::string name = fmt::format("{}.f64", arrays_++);
    write_file(folder_ / name, bytes_of(values));
    return {{"doubles in", name}};
  }

  void finish(const Json& contents) const {
    write_file(folder_ / "figures.json", to_text(contents));
  }

 private:
  fs::path folder_;
  int arrays_ = 0;
};

Json column_entry(const SavedTable& draws, const std::string& name, Bundle& bundle) {
  return {{"name", name}, {"draws", bundle.array(draws.column(name))}};
}

void add_draws(const RunRecord& run, const SavedTable& draws, const ShownNames& shown,
               Bundle& bundle, Json& contents) {
  contents["chains"] = draws.chains;
  contents["traces"] = Json::array();
  for (const std::string& name : shown.traces)
    contents["traces"].push_back(column_entry(draws, name, bundle));
  for (const std::string& name : shown.corner) {
    contents["corner"].push_back(column_entry(draws, name, bundle));
    contents["corner"].back()["exact"] = bundle.array({});
  }
  const auto stats =
      is_hamiltonian(run.sampler) ? run.read_beside(draws, sample_stats_file_name) : std::nullopt;
  contents["diverging"] =
      bundle.array(stats ? stats->column("diverging") : std::vector<double>(draws.rows()));
}

void add_exact(const RunRecord& run, const Result& exact, Bundle& bundle, Json& contents) {
  const std::vector<std::string>& names = run.names;
  for (Json& column : contents["corner"]) {
    const auto i = run.index_of(column["name"]);
    column["exact"] = bundle.array(exact.draws.parameter(static_cast<int>(i)));
  }
  contents["exact_log_z"] = exact.log_z;
  for (const Mode& mode : exact.modes) {
    const std::optional<std::size_t> found = matching_mode(mode, run.modes);
    Json entry = {{"weight", mode.weight}, {"found_as", found ? Json(*found) : Json()}};
    for (std::size_t i = 0; i < names.size(); ++i) {
      entry["center"][names[i]] = mode.center[i];
      entry["sd"][names[i]] = mode.sd[i];
    }
    contents["exact_modes"].push_back(entry);
  }
}

Json fit_entry(const FittedCurve& fit, Bundle& bundle) {
  Json entry(fit.numbers);
  for (const auto& [name, values] : fit.arrays)
    entry[name] = bundle.array({values.data(), static_cast<std::size_t>(values.size())});
  return entry;
}

Json dead_points_entry(const SavedTable& dead, Bundle& bundle) {
  const Estimate log_z = log_z_of(dead);
  std::vector<double> weights = dead.column("log_weight");
  for (double& weight : weights) weight = std::exp(weight - log_z.value);
  Json entry = {
      {"log_z", log_z.value}, {"log_z_err", log_z.error}, {"weight", bundle.array(weights)}};
  for (const char* name : {"log_like", "log_volume", "live_points"})
    entry[name] = bundle.array(dead.column(name));
  return entry;
}

Json gather_run(const RunRecord& run, const std::vector<std::string>& parameters, Bundle& bundle,
                ThreadPool& pool, const Progress& progress) {
  const ShownNames shown = choose_shown(run, parameters);
  Json contents = {{"fit", nullptr},
                   {"dead_points", nullptr},
                   {"exact_log_z", nullptr},
                   {"exact_modes", Json::array()},
                   {"remarks", Json::array()}};
  std::optional<Setup> setup;
  try {
    setup = set_up_again(run);
  } catch (const InputError& error) {
    contents["remarks"].push_back(
        fmt::format("The data and the exact posterior are not shown: {}", error.what()));
  }
  const SavedTable draws = run.read_draws(setup ? run.names : shown.all());
  add_draws(run, draws, shown, bundle, contents);
  if (const auto dead = run.read_dead_points({}))
    contents["dead_points"] = dead_points_entry(*dead, bundle);
  if (!setup) return contents;

  if (find_problem(run.model).fitted_curve != nullptr)
    contents["fit"] = fit_entry(find_problem(run.model).fitted_curve(*setup, run, draws), bundle);
  if (is_costly_grid(run, *setup)) {
    contents["remarks"].push_back(
        "The run's draws are the grid's, so their regions are the exact ones.");
    return contents;
  }
  try {
    add_exact(run, exact_posterior(*setup, pool, progress), bundle, contents);
  } catch (const GridRefusal& refusal) {
    contents["remarks"].push_back(
        fmt::format("There is no grid to give the exact posterior: {}.", refusal.what()));
  }
  return contents;
}

// In the form that python/tercet/figures/predictive.py reads.
void add_prediction(const RunRecord& run, Predicts predicts, Bundle& bundle, Json& contents) {
  if (predicts == Predicts::never || (predicts != Predicts::always && is_of_python(run))) return;
  if (predicts != Predicts::always && is_of_header(run)) {
    contents["remarks"].push_back("For a predictive check, which runs the header, add --predict.");
    return;
  }
  try {
    const Prediction prediction = predict(run, {.most_values = most_plotted_values});
    Json responses = Json::array();
    for (const Response& response : prediction.responses) {
      responses.push_back({{"name", response.name},
                           {"size", response.size()},
                           {"is_whole", response.is_whole},
                           {"observed", bundle.array(response.compared())}});
    }
    contents["prediction"] = {{"is_prior", false},
                              {"notes", prediction.notes},
                              {"responses", responses},
                              {"values", bundle.array(prediction.values)}};
  } catch (const InputError& error) {
    if (predicts == Predicts::always) throw;
    contents["remarks"].push_back(fmt::format("There is no predictive check: {}", error.what()));
  }
}

Json gather_comparison(const fs::path& file, Bundle& bundle, ThreadPool& pool,
                       const Progress& progress) {
  try {
    Json contents = Json::parse(read_file(file));
    for (const auto& model : contents.at("models").items()) {
      const Setup setup = set_up({models_or_all({model.key()}).front()});
      const Result exact = exact_posterior(setup, pool, progress);
      for (int i = 0; i < exact.draws.dim(); ++i)
        model.value()["exact"].push_back(bundle.array(exact.draws.parameter(i)));
    }
    return contents;
  } catch (const Json::exception& error) {
    refuse("{} is not a whole comparison: {}. Run tercet compare again.", file.string(),
           error.what());
  }
}

}  // namespace

void gather_figures(const fs::path& folder, const fs::path& bundle,
                    const std::vector<std::string>& parameters, ThreadPool& pool,
                    const Progress& progress, Predicts predicts) {
  Bundle writer(bundle);
  if (fs::exists(folder / comparison_file_name) && !fs::exists(folder / summary_file_name)) {
    if (!parameters.empty())
      throw InputError("a comparison's figures have their own parameters. Name none.");
    writer.finish(gather_comparison(folder / comparison_file_name, writer, pool, progress));
    return;
  }
  const RunRecord run = load_run(folder);
  Json contents = gather_run(run, parameters, writer, pool, progress);
  add_prediction(run, predicts, writer, contents);
  writer.finish(contents);
  fs::copy_file(folder / summary_file_name, bundle / summary_file_name);
}

void gather_overlay(std::span<const std::string> folders, const fs::path& bundle) {
  Bundle writer(bundle);
  Json runs = Json::array();
  for (const std::string& folder : folders) {
    const RunRecord run = load_run(folder);
    const SavedTable draws = run.read_draws(run.names);
    Json columns = Json::object();
    for (const std::string& name : run.names)
      append_member(columns, name, writer.array(draws.column(name)));
    std::ifstream summary(fs::path(folder) / summary_file_name);
    runs.push_back({{"summary", parse_ordered(summary, deepest_summary)}, {"draws", columns}});
  }
  writer.finish({{"runs", runs}});
}

}  // namespace tercet
