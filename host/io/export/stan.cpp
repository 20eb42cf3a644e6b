// CmdStan's output: a CSV for each chain, and the settings both in its comments, where CmdStanPy 1
// and R look for them, and in a JSON file, where CmdStanPy 2 does.
#include <fmt/format.h>

#include <map>

#include "host/io/export/formats.hpp"
#include "host/io/export/text.hpp"
#include "host/io/results/derived_files.hpp"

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

std::string stan_obstacle(const RunRecord& run) {
  if (!is_hamiltonian(run.sampler))
    return fmt::format("it needs a run with --sampler nuts or hmc, and this one used {}",
                       run.sampler);
  if (run.has_file(sample_stats_file_name)) return "";
  return "this run stored no sample_stats.csv, as merges of unlike samplers do not";
}

Export to_stan(const RunRecord& run) {
  const SavedTable draws = run.read_draws(run.names);
  const SavedTable stats = run.read_beside(draws, sample_stats_file_name).value();
  std::string header;
  std::vector<std::span<const double>> columns;
  for (const auto& [name, own_name] : sampler_columns) {
    header += fmt::format("{},", name);
    columns.emplace_back(stats.column(own_name));
  }
  std::vector<std::string> names = run.names;
  columns.insert(columns.end(), draws.columns.begin(), draws.columns.end());
  const std::optional<SavedTable> pointwise = run.read_beside(draws, pointwise_file_name);
  for (std::size_t i = 0; pointwise && i < pointwise->names.size(); ++i) {
    names.push_back(pointwise->names[i]);
    columns.emplace_back(pointwise->columns[i]);
  }
  header += fmt::format("{}", fmt::join(stan_names(names), ","));

  using fmt::arg;
  const auto length = static_cast<std::size_t>(draws.length());
  const RunRecord::Seconds& seconds = run.seconds;
  Export result;
  for (int chain = 0; chain < draws.chains; ++chain) {
    const auto fill = [&](std::string_view form, const std::string& rows) {
      return fmt::format(fmt::runtime(form), arg("version", TERCET_VERSION),
                         arg("verdict", run.verdict.name), arg("id", chain + 1),
                         arg("draws", length), arg("warmup", run.diagnostic("warmup")),
                         arg("depth", run.diagnostic("max_depth")), arg("header", header),
                         arg("step", stats.column("step_size")[chain * length]), arg("rows", rows),
                         arg("warmup_seconds", seconds.warmup),
                         arg("sampling_seconds", seconds.sampling - seconds.warmup),
                         arg("seconds", seconds.sampling));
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
