#include "host/run/summary.hpp"

#include <algorithm>
#include <cmath>

#include "host/run/prior_text.hpp"

namespace tercet {
namespace {

Json by_name(std::span<const std::string> names, std::span<const double> values) {
  Json object = Json::object();
  for (std::size_t i = 0; i < names.size(); ++i) object[names[i]] = values[i];
  return object;
}

}  // namespace

Json summarize_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                         const Findings& findings) {
  Json summary = {{"verdict", verdict_of(findings)},
                  {"reasons", Json::array()},
                  {"advice", advice_of(findings)},
                  {"parameters", Json::object()}};
  for (const Finding& finding : findings) summary["reasons"].push_back(finding.reason);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Marginal& m = marginals[i];
    summary["parameters"][names[i]] = {
        {"mean", m.mean},         {"sd", m.sd},    {"mcse", m.mcse}, {"mcse_sd", m.mcse_sd},
        {"q05", m.q05},           {"q50", m.q50},  {"q95", m.q95},   {"ess_bulk", m.ess_bulk},
        {"ess_tail", m.ess_tail}, {"rhat", m.rhat}};
  }
  return summary;
}

Json summarize_run(const Setup& setup, const Settings& settings, const Result& result,
                   const RunFacts& facts) {
  const std::vector<std::string> names = setup.target.names();
  Json summary = {{"format", summary_format},     {"version", TERCET_VERSION},
                  {"model", setup.request.model}, {"sampler", name_of(result.sampler)},
                  {"classic", settings.classic},  {"method", result.method},
                  {"device", facts.device},       {"threads", facts.threads},
                  {"seed", settings.seed}};
  summary.update(summarize_marginals(names, result.marginals, result.findings));
  summary["notes"] = result.notes;
  summary["log_z"] = result.log_z;
  summary["log_z_err"] = result.log_z_err;
  summary["modes"] = Json::array();
  for (const Mode& mode : result.modes) {
    summary["modes"].push_back({{"weight", mode.weight},
                                {"weight_err", mode.weight_err},
                                {"center", by_name(names, mode.center)},
                                {"sd", by_name(names, mode.sd)}});
  }
  summary["diagnostics"] = Json::object();
  for (const Statistic& statistic : result.statistics)
    summary["diagnostics"][statistic.name] = statistic.value;
  for (const Parameter& parameter : setup.parameters) {
    summary["priors"][parameter.name] = format_prior(parameter.prior);
  }
  summary["constants"] = setup.prepared.constants;
  const std::string& file = setup.request.data_file;
  summary["data"] = {{"file", file.empty() ? Json() : Json(file)}, {"rows", setup.rows}};
  summary["likelihood_calls"] = result.likelihood_calls;
  summary["gradient_calls"] = result.gradient_calls;
  summary["seconds"] = {{"total", facts.total_seconds},
                        {"compile", 0},
                        {"sampling", result.sampling_seconds},
                        {"warmup", result.warmup_seconds}};
  return summary;
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tercet
