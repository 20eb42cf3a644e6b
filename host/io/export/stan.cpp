// CmdStan's output: a CSV for each chain, and the settings both in its comments, where CmdStanPy 1
// and R look for them, and in a JSON file, where CmdStanPy 2 does.
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "host/io/export/formats.hpp"
#include "host/io/export/text.hpp"
#include "host/io/results/derived_files.hpp"
#include "host/io/results/run_directory.hpp"

namespace tercet {
namespace {

constexpr std::pair<std::string_view, std::string_view> sampler_columns[] = {
    {"lp__", "lp"},
    {"accept_stat__", "acceptance_rate"},
    {"stepsize__", "step_size"},
    {"treedepth__", "tree_depth"},
    {"n_leapfrog__", "n_steps"},
    {"divergent__", "diverging"},
    {"energy__", "energy"}};

// Tercet's metric may be low-rank, and lies in other coordinates. unit_e is how to give none.
constexpr std::string_view csv_form =
    R"(# Written by Tercet {version}, in the layout of CmdStan 2.36. Verdict: {verdict}.
# stan_version_major = 2
# stan_version_minor = 36
# stan_version_patch = 0
# model = tercet_model
# method = sample
#   sample
#     num_samples = {draws}
#     num_warmup = {warmup}
#     save_warmup = false
#     thin = 1
#     algorithm = hmc
#       hmc
#         engine = nuts
#           nuts
#             max_depth = {depth}
#         metric = unit_e
#     num_chains = 1
# id = {id}
# output
#   file = run_{id}.csv
{header}
# Adaptation terminated
# Step size = {step}
# No free parameters for unit metric
{rows}#
#  Elapsed Time: {warmup_seconds:.6f} seconds (Warm-up)
#                {sampling_seconds:.6f} seconds (Sampling)
#                {seconds:.6f} seconds (Total)
#
)";

constexpr std::string_view config_form = R"({{
  "stan_major_version": "2", "stan_minor_version": "36", "stan_patch_version": "0",
  "model_name": "tercet_model",
  "method": {{"value": "sample", "sample": {{
    "num_samples": {draws}, "num_warmup": {warmup}, "save_warmup": false, "thin": 1,
    "algorithm": {{"value": "hmc", "hmc": {{
      "engine": {{"value": "nuts", "nuts": {{"max_depth": {depth}}}}}}}}},
    "num_chains": 1}}}},
  "id": {id},
  "output": {{"file": "run_{id}.csv", "sig_figs": 17}}
}}
)";

// x[1], x[2], ... in a row are Stan's vector x.1, x.2, ... Any other element is a scalar of its
// own.
std::vector<std::string> stan_names(const std::vector<std::string>& names) {
  const auto stem_of = [](const std::string& name) { return name.substr(0, name.find('[')); };
  std::map<std::string, std::size_t> sizes;
  for (const std::string& name : names) ++sizes[stem_of(name)];
  std::vector<std::string> variables;
  std::vector<std::size_t> lengths;  // 0 for a scalar.
  for (std::size_t i = 0; i < names.size(); i += std::max<std::size_t>(lengths.back(), 1)) {
    const std::string stem = stem_of(names[i]);
    std::size_t n = 0;
    while (i + n < names.size() && names[i + n] == fmt::format("{}[{}]", stem, n + 1)) ++n;
    lengths.push_back(n == sizes[stem] ? n : 0);
    variables.push_back(lengths.back() > 0 ? stem : names[i]);
  }
  variables = identifiers(variables);
  std::vector<std::string> columns;
  for (std::size_t v = 0; v < variables.size(); ++v) {
    if (lengths[v] == 0) columns.push_back(variables[v]);
    for (std::size_t k = 1; k <= lengths[v]; ++k)
      columns.push_back(fmt::format("{}.{}", variables[v], k));
  }
  return columns;
}

std::string stan_obstacle(const StoredRun& run) {
  if (!is_hamiltonian(run.sampler()))
    return fmt::format("it needs a run with --sampler nuts or hmc, and this one used {}",
                       run.sampler());
  if (std::filesystem::exists(run.folder / sample_stats_file_name)) return "";
  return "this run stored no sample_stats.csv, as older versions and merges of unlike samplers do "
         "not";
}

// Of merged runs, the largest.
double setting(const StoredRun& run, const std::string& name) {
  double value = run.number("/diagnostics/" + name);
  for (std::size_t k = 0; k < run.texts("/merged").size(); ++k)
    value = std::fmax(value, run.number(fmt::format("/merged/{}/diagnostics/{}", k, name)));
  return value;
}

Export to_stan(const StoredRun& run) {
  const SavedTable draws = run.draws(run.saved.names);
  const SavedTable stats = run.sample_stats(draws).value();
  std::string header;
  std::vector<std::span<const double>> columns;
  for (const auto& [name, own_name] : sampler_columns) {
    header += fmt::format("{},", name);
    columns.emplace_back(stats.column(own_name));
  }
  std::vector<std::string> names = run.saved.names;
  columns.insert(columns.end(), draws.columns.begin() + 1, draws.columns.end());
  const std::optional<SavedTable> pointwise = run.pointwise(draws);
  for (std::size_t i = 2; pointwise && i < pointwise->names.size(); ++i) {
    names.push_back(pointwise->names[i]);
    columns.emplace_back(pointwise->columns[i]);
  }
  header += fmt::format("{}", fmt::join(stan_names(names), ","));

  using fmt::arg;
  const int chains = count_chains(draws);
  const std::size_t length = draws.rows() / chains;
  const double warmup = setting(run, "warmup");
  const double depth = setting(run, "max_depth");
  const double seconds = run.number("/seconds/sampling");
  const double warmup_seconds = run.number("/seconds/warmup");
  Export result;
  for (int chain = 0; chain < chains; ++chain) {
    const auto fill = [&](std::string_view form, const std::string& rows) {
      return fmt::format(
          fmt::runtime(form), arg("version", TERCET_VERSION),
          arg("verdict", run.saved.reliable ? "ok" : "unreliable"), arg("id", chain + 1),
          arg("draws", length), arg("warmup", warmup), arg("depth", depth), arg("header", header),
          arg("step", stats.column("step_size")[chain * length]), arg("rows", rows),
          arg("warmup_seconds", warmup_seconds), arg("sampling_seconds", seconds - warmup_seconds),
          arg("seconds", seconds));
    };
    result.files.emplace_back(fmt::format("run_{}.csv", chain + 1),
                              fill(csv_form, rows_text(columns, chain * length, length, ',')));
    result.files.emplace_back(fmt::format("run_{}_config.json", chain + 1), fill(config_form, ""));
  }
  return result;
}

}  // namespace

ExportFormat stan_format() { return {"stan", stan_patterns, "", stan_obstacle, to_stan}; }

}  // namespace tercet
