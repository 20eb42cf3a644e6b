#include "host/app/merge/merged_summary.hpp"
#include "host/samplers/registry.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {
namespace {

// Of those parts that have it.
double sum_of(std::span<const Constituent> parts, const std::string& path) {
  double sum = 0;
  for (const Constituent& part : parts) {
    const Json value = part.run->summary.value(Json::json_pointer(path), Json());
    if (value.is_number()) sum += value.get<double>();
  }
  return sum;
}

Json sources_of(std::span<const Constituent> parts) {
  Json sources = Json::array();
  for (const Constituent& part : parts) {
    const Json& summary = part.run->summary;
    if (summary.contains("merged")) {
      sources.insert(sources.end(), summary["merged"].begin(), summary["merged"].end());
      continue;
    }
    Json& source = sources.emplace_back();
    for (const char* key :
         {"seed", "sampler", "method", "device", "verdict", "log_z", "log_z_err", "diagnostics"})
      source[key] = summary.at(key);
  }
  return sources;
}

void add_best_fit(std::span<const Constituent> parts, Run& run, Json& summary) {
  const auto fit_of = [](const Constituent& part) -> const Json& {
    return part.run->summary.at("best_fit");
  };
  const Json& fit = summary["best_fit"] = fit_of(*std::ranges::max_element(
      parts, {}, [&](const Constituent& part) { return fit_of(part).at("log_likelihood"); }));
  if (!fit.at("chi2").is_number() || !fit.at("dof").is_number()) return;
  run.result.chi_squared = fit["chi2"];
  run.result.degrees_of_freedom = fit["dof"];
}

// The evidence for no signal is the same for all runs.
void add_signal(const Constituent& first, std::span<const std::string> names, Run& run,
                Json& summary) {
  const Result& result = run.result;
  const std::size_t f = std::ranges::find(names, "f") - names.begin();
  if (result.findings.empty() && summary.at("period").is_number() && f < names.size()) {
    const Mode& mode = result.modes[0];
    run.result.period = {1 / mode.center[f], mode.sd[f] / std::pow(mode.center[f], 2)};
  }
  if (result.findings.empty() && summary.at("log_odds_signal").is_number() && first.log_z) {
    const double null_variance = std::pow(summary.at("log_odds_signal_err").get<double>(), 2) -
                                 std::pow(first.log_z->error, 2);
    run.result.log_odds_of_signal = {
        summary["log_odds_signal"].get<double>() + result.log_z - first.log_z->value,
        std::hypot(result.log_z_err, std::sqrt(std::max(null_variance, 0.0)))};
  }
  summary.update(summarize_signal(run));
}

void add_costs(std::span<const Constituent> parts, Run& run, Json& summary) {
  Result& result = run.result;
  for (const auto& [key, calls] : {std::pair("likelihood_calls", &result.likelihood_calls),
                                   {"gradient_calls", &result.gradient_calls},
                                   {"check_calls", &result.check_calls}})
    summary[key] = *calls = static_cast<u64>(sum_of(parts, std::string("/") + key));
  for (const auto& stage : summary.at("seconds").items())
    stage.value() = sum_of(parts, "/seconds/" + stage.key());
  result.sampling_seconds = summary["seconds"].at("sampling");
  run.total_seconds = summary["seconds"].at("total");
}

}  // namespace

Json summarize_merged(std::span<const Constituent> parts, std::span<const std::string> names,
                      Run& run) {
  Result& result = run.result;
  Json summary = parts[0].run->summary;
  for (const SamplerSpec& spec : all_samplers()) {
    if (spec.sampler.name == summary.at("sampler").get<std::string>())
      result.sampler = spec.sampler;
  }
  if (result.chains_per_group == 0)
    result.statistics.push_back({"kish_ess", Worst(result.marginals).ess_bulk.value});
  if (summary.at("diagnostics").contains("divergences"))
    result.statistics.push_back({"divergences", sum_of(parts, "/diagnostics/divergences")});
  if (std::ranges::any_of(parts, &Constituent::is_thinned))
    result.statistics.push_back(
        {"thinning", std::ranges::max(parts, {}, &Constituent::thinning).thinning});

  const auto is_alike = [&](const Constituent& part) {
    return part.run->summary.at("sampler") == summary["sampler"];
  };
  if (!std::ranges::all_of(parts, is_alike)) summary["sampler"] = "mixed";
  const Json& fullest = std::ranges::max(parts, {}, &Constituent::model_hash_size).run->summary;
  if (fullest.contains("model_hash")) summary["model_hash"] = fullest["model_hash"];
  summary["version"] = TERCET_VERSION;
  summary["method"] = result.method;
  summary.update(summarize_result(names, result));
  summary.update(summarize_diagnostics(result));
  for (const char* key : {"unconstrained", "at_prior_edge"}) {
    for (const Constituent& part : parts) {
      for (const Json& name : part.run->summary.at(key)) {
        if (std::count(summary[key].begin(), summary[key].end(), name) == 0)
          summary[key].push_back(name);
      }
    }
  }
  add_best_fit(parts, run, summary);
  add_signal(parts[0], names, run, summary);
  add_costs(parts, run, summary);
  summary["merged"] = sources_of(parts);
  return summary;
}

}  // namespace tercet
