#include "host/app/run/summary.hpp"

#include <algorithm>
#include <cmath>

#include "host/app/run/wording.hpp"
#include "host/base/prior_text.hpp"
#include "host/models/model.hpp"
#include "host/samplers/registry.hpp"

namespace tercet {
namespace {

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

void add_inputs(const Setup& setup, RunRecord& record) {
  for (const Parameter& parameter : setup.parameters) {
    if (!parameter.hidden)
      record.priors.emplace_back(parameter.name, format_prior(parameter.prior));
  }
  std::ranges::copy(setup.stated_priors, std::back_inserter(record.priors));
  for (const Output& output : setup.target.outputs) {
    if (!output.is_parameter) record.derived.push_back(output.name);
  }
  record.labels = setup.labels;
  record.constants = setup.constants;
  const ModelRequest& request = setup.request;
  const table::Reading& reading = setup.reading;
  record.data = {
      request.data_file, request.columns,         {reading.roles.begin(), reading.roles.end()},
      request.where,     request.covariance_file, request.systematics_file,
      setup.rows,        reading.disabled_rows,   setup.data_hash,
      setup.inputs_hash};
  record.model_hash = setup.model->source_hash().text();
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
  summary["init"] = settings.init.empty() ? Json() : Json(settings.init);
  return summary;
}

Verdict verdict_for(const Findings& findings) {
  Verdict verdict = {std::string(verdict_of(findings)), findings, {}, advice_of(findings)};
  for (const Finding& finding : findings) verdict.reasons.push_back(wording_of(finding).reason);
  return verdict;
}

Json summarize_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                         const Findings& findings) {
  Json summary = write_verdict(verdict_for(findings));
  summary.update(
      write_marginals({names.begin(), names.end()}, {marginals.begin(), marginals.end()}));
  return summary;
}

RunRecord record_of(const Setup& setup, const Run& run) {
  const Result& result = run.result;
  const int dof = result.degrees_of_freedom;
  RunRecord record = {
      .version = TERCET_VERSION,
      .model = setup.request.model,
      .engine = std::string(setup.model->engine()),
      .sampler = std::string(name_of(result.sampler)),
      .method = result.method,
      .device = std::string(run.device),
      .classic = run.settings.classic,
      .threads = run.threads,
      .seed = run.settings.seed,
      .verdict = verdict_for(result.findings),
      .names = setup.target.shown_names(),
      .marginals = result.marginals,
      .notes = result.notes,
      .log_z = {result.log_z, result.log_z_err},
      .modes = result.modes,
      .weight_between_modes = weight_between(result.modes),
      .best_fit = {result.best_fit, result.best_log_like, result.chi_squared,
                   std::isnan(result.chi_squared) ? std::nullopt : std::optional(dof),
                   dof > 0 ? result.chi_squared / dof : not_applicable},
      .unconstrained = result.unconstrained,
      .at_prior_edge = result.at_prior_edge,
      .period = result.period.value_or(no_estimate),
      .log_odds_signal = result.log_odds_of_signal.value_or(no_estimate),
      .diagnostics = result.statistics,
      .chains_per_group = result.chains_per_group,
      .settings = std::make_shared<const Json>(summarize_settings(setup, run.settings)),
      .likelihood_calls = result.likelihood_calls,
      .gradient_calls = result.gradient_calls,
      .check_calls = result.check_calls,
      .gpu_traffic = run.traffic,
      .seconds = {run.total_seconds, setup.model->compile_seconds(), result.sampling_seconds,
                  result.warmup_seconds, result.check_seconds}};
  add_inputs(setup, record);
  return record;
}

}  // namespace tercet
