#include "host/app/run/summary.hpp"

#include <algorithm>
#include <cmath>

#include "host/app/run/wording.hpp"
#include "host/base/prior_text.hpp"
#include "host/models/model.hpp"
#include "host/samplers/registry.hpp"

namespace tercet {
namespace {

Json by_name(std::span<const std::string> names, std::span<const double> values) {
  Json object = Json::object();
  for (std::size_t i = 0; i < names.size(); ++i) append_member(object, names[i], values[i]);
  return object;
}

// A growing object copies all that it holds, since its keys are constant.
void make_room(Json& summary) { summary.get_ref<Json::object_t&>().reserve(64); }

Json text_or_null(const std::string& path) { return path.empty() ? Json() : Json(path); }

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// Which rows and columns make the model. The priors say the rest.
Json to_json(const linear::Options& options, bool drop_missing) {
  return {{"family", linear::family_names[static_cast<int>(options.family)]},
          {"response", options.response},
          {"predictors", options.predictors},
          {"exclude", options.exclude},
          {"categorical", options.categorical},
          {"drop_missing", drop_missing},
          {"intercept", !options.no_intercept}};
}

void add_fit(const Setup& setup, const Run& run, Json& summary) {
  const int dof = run.result.degrees_of_freedom;
  summary["best_fit"] = {{"parameters", by_name(setup.target.shown_names(), run.result.best_fit)},
                         {"log_likelihood", run.result.best_log_like},
                         {"chi2", run.result.chi_squared},
                         {"dof", std::isnan(run.result.chi_squared) ? Json() : Json(dof)},
                         {"chi2_per_dof", dof > 0 ? run.result.chi_squared / dof : not_applicable}};
  summary["unconstrained"] = run.result.unconstrained;
  summary["at_prior_edge"] = run.result.at_prior_edge;
  summary.update(summarize_signal(run));
}

void add_inputs(const Setup& setup, Json& summary) {
  Json& priors = summary["priors"] = Json::object();
  for (const Parameter& parameter : setup.parameters)
    if (!parameter.hidden) append_member(priors, parameter.name, format_prior(parameter.prior));
  for (const auto& [name, text] : setup.stated_priors) priors[name] = text;
  summary["constants"] = setup.constants;
  const ModelRequest& request = setup.request;
  summary["data"] = {{"file", text_or_null(request.data_file)},
                     {"columns", request.columns},
                     {"roles", Json::object()},
                     {"where", request.where},
                     {"covariance", text_or_null(request.covariance_file)},
                     {"systematics", text_or_null(request.systematics_file)},
                     {"rows", setup.rows},
                     {"disabled_rows", setup.reading.disabled_rows},
                     {"hash", setup.data_hash},
                     {"inputs_hash", setup.inputs_hash}};
  for (const auto& [role, column] : setup.reading.roles) summary["data"]["roles"][role] = column;
  summary["model_hash"] = text_or_null(setup.model->source_hash().text());
}

}  // namespace

Json summarize_settings(const Setup& setup, const Settings& settings) {
  Json summary = {{"sampler", name_of(settings.sampler)},     {"classic", settings.classic},
                  {"frugal", or_null(settings.frugal)},       {"ess", or_null(settings.ess)},
                  {"log_z_err", or_null(settings.log_z_err)}, {"max_seconds", settings.max_seconds},
                  {"max_calls", or_null(settings.max_calls)}};
  for (const SamplerOption& option : sampler_options()) {
    Json& entry = summary[option.name];
    std::visit(
        [&]<class Value>(const Value& value) {
          if constexpr (!std::is_same_v<Value, std::monostate>) entry = value;
        },
        option.get(settings));
  }
  const ModelRequest& model = setup.request;
  summary["harmonics"] = model.harmonics;
  summary["linear"] =
      model.model == "linear" ? to_json(model.linear, model.reading.drop_missing) : Json();
  summary["compile_flags"] = model.compile_flags;
  return summary;
}

Json summarize_verdict(const Findings& findings) {
  Json summary = {{"verdict", verdict_of(findings)},
                  {"reasons", Json::array()},
                  {"advice", advice_of(findings)},
                  {"findings", Json::array()}};
  for (const Finding& finding : findings) {
    summary["reasons"].push_back(wording_of(finding).reason);
    summary["findings"].push_back({{"rule", name_of(finding.rule)},
                                   {"parameter", text_or_null(finding.parameter)},
                                   {"value", finding.value},
                                   {"limit", finding.limit}});
  }
  return summary;
}

Json summarize_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                         const Findings& findings) {
  Json summary = summarize_verdict(findings);
  Json parameters = Json::object();
  parameters.get_ref<Json::object_t&>().reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Marginal& m = marginals[i];
    append_member(parameters, names[i],
                  {{"mean", m.mean},
                   {"sd", m.sd},
                   {"mcse", m.mcse},
                   {"mcse_sd", m.mcse_sd},
                   {"q05", m.q05},
                   {"q50", m.q50},
                   {"q95", m.q95},
                   {"ess_bulk", m.ess_bulk},
                   {"ess_tail", m.ess_tail},
                   {"rhat", m.rhat}});
  }
  make_room(summary);
  summary["parameters"] = std::move(parameters);
  return summary;
}

Json summarize_result(std::span<const std::string> names, const Result& result) {
  Json summary = summarize_marginals(names, result.marginals, result.findings);
  summary["notes"] = result.notes;
  summary["log_z"] = result.log_z;
  summary["log_z_err"] = result.log_z_err;
  summary["modes"] = Json::array();
  for (const Mode& mode : result.modes) {
    summary["modes"].push_back({{"weight", mode.weight},
                                {"weight_err", mode.weight_err},
                                {"center", by_name(names, mode.center)},
                                {"center_err", by_name(names, mode.center_err)},
                                {"sd", by_name(names, mode.sd)}});
  }
  summary["weight_between_modes"] = weight_between(result.modes);
  return summary;
}

Json summarize_diagnostics(const Result& result) {
  Json summary;
  summary["diagnostics"] = Json::object();
  for (const Statistic& statistic : result.statistics)
    summary["diagnostics"][statistic.name] = statistic.value;
  summary["chains_per_group"] = result.chains_per_group;
  return summary;
}

Json summarize_signal(const Run& run) {
  Json summary;
  const Estimate none = {not_applicable, not_applicable};
  summary["period"] = run.result.period.value_or(none).value;
  summary["period_sd"] = run.result.period.value_or(none).error;
  summary["log_odds_signal"] = run.result.log_odds_of_signal.value_or(none).value;
  summary["log_odds_signal_err"] = run.result.log_odds_of_signal.value_or(none).error;
  return summary;
}

Json summarize_run(const Setup& setup, const Run& run) {
  const Settings& settings = run.settings;
  const Result& result = run.result;
  const std::vector<std::string> names = setup.target.shown_names();
  Json summary = {{"format", summary_format},     {"version", TERCET_VERSION},
                  {"model", setup.request.model}, {"sampler", name_of(result.sampler)},
                  {"classic", settings.classic},  {"method", result.method},
                  {"device", run.device},         {"threads", run.threads},
                  {"seed", settings.seed}};
  make_room(summary);
  Json posterior = summarize_result(names, result);
  for (const auto& member : posterior.items()) summary[member.key()] = std::move(member.value());
  add_fit(setup, run, summary);
  summary.update(summarize_diagnostics(result));
  summary["settings"] = summarize_settings(setup, settings);
  add_inputs(setup, summary);
  summary["likelihood_calls"] = result.likelihood_calls;
  summary["gradient_calls"] = result.gradient_calls;
  summary["check_calls"] = result.check_calls;
  if (run.traffic) {
    summary["gpu_traffic"] = {{"launches", run.traffic->launches},
                              {"synchronizations", run.traffic->synchronizations},
                              {"bytes_to_host", run.traffic->bytes_to_host},
                              {"bytes_to_device", run.traffic->bytes_to_device}};
  }
  summary["seconds"] = {{"total", run.total_seconds},
                        {"compile", setup.model->compile_seconds()},
                        {"sampling", result.sampling_seconds},
                        {"warmup", result.warmup_seconds},
                        {"check", result.check_seconds}};
  return summary;
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tercet
