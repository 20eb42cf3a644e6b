#include "host/io/results/summary_json.hpp"

#include <cmath>
#include <fstream>

#include "host/base/refuse.hpp"
#include "host/io/results/manifest.hpp"

namespace tercet {
namespace {

// Release 0.1.0 stored only the sentence of a finding. A merge needs to know these four rules.
Rule rule_in_sentence(std::string_view reason) {
  if (reason.starts_with("The Kish ESS is")) return Rule::kish_ess;
  if (reason.starts_with("The bulk ESS of")) return Rule::bulk_ess;
  if (reason.starts_with("The tail ESS of")) return Rule::tail_ess;
  if (reason.starts_with("R-hat") && reason.ends_with("the chains disagree.")) return Rule::rhat;
  return Rule::unreliable_run;
}

// A rule that only a later version knows still makes the run unreliable.
Rule rule_named(std::string_view name) {
#define TERCET_MATCH(rule) \
  if (name == #rule) return Rule::rule;
  TERCET_RULES(TERCET_MATCH)
#undef TERCET_MATCH
  return Rule::unreliable_run;
}

// Moves values between a record and a JSON object, in either direction, so that each key is named
// once. It changes a record only when it reads.
class Keys {
 public:
  Keys(Json& object, bool reads, std::vector<std::string>& names, std::size_t room = 10)
      : object_(object), reads_(reads), names_(names) {
    // A growing object copies all that it holds, since its keys are constant.
    if (!reads) (object = Json::object()).get_ref<Json::object_t&>().reserve(room);
  }

  void record(RunRecord& run, bool is_row) {
    if (is_row) {
      key("data_set", run.data_set);
      key("verdict", run.verdict.name);
      if (run.verdict.name == error_verdict) return key("reasons", run.verdict.reasons);
    } else {
      int format = summary_format;
      key("format", format);
      key("version", run.version);
    }
    key("model", run.model);
    if (has("engine", !run.engine.empty())) key("engine", run.engine);
    key("sampler", run.sampler);
    key("classic", run.classic);
    key("method", run.method);
    key("device", run.device);
    if (!is_row) key("threads", run.threads);
    key("seed", run.seed);
    verdict(run.verdict, !is_row);
    marginals(run.marginals);
    if (!is_row && has("derived", !run.derived.empty())) key("derived", run.derived);
    if (!is_row && has("labels", !run.labels.empty())) members("labels", run.labels);
    key("notes", run.notes);
    key("log_z", run.log_z.value);
    key("log_z_err", run.log_z.error);
    key("modes", run.modes);
    key("weight_between_modes", run.weight_between_modes);
    key("best_fit", run.best_fit);
    key("unconstrained", run.unconstrained);
    key("at_prior_edge", run.at_prior_edge);
    key("period", run.period.value);
    key("period_sd", run.period.error);
    key("log_odds_signal", run.log_odds_signal.value);
    key("log_odds_signal_err", run.log_odds_signal.error);
    members("diagnostics", run.diagnostics);
    if (has("chains_per_group")) key("chains_per_group", run.chains_per_group);
    if (!is_row && has("settings", run.settings != nullptr)) key("settings", run.settings);
    members("priors", run.priors);
    key("constants", run.constants);
    key("data", run.data);
    if (has("model_hash")) text_or_null("model_hash", run.model_hash);
    key("likelihood_calls", run.likelihood_calls);
    key("gradient_calls", run.gradient_calls);
    key("check_calls", run.check_calls);
    if (is_row) {
      key("mode_count", run.mode_count);
      if (has("folder", !run.folder.empty())) key("folder", run.folder);
      return;
    }
    if (has("gpu_traffic", run.gpu_traffic.has_value())) key("gpu_traffic", run.gpu_traffic);
    key("seconds", run.seconds);
    if (has("merged", !run.merged.empty())) key("merged", run.merged);
  }

  void verdict(Verdict& verdict, bool with_name) {
    if (with_name) key("verdict", verdict.name);
    key("reasons", verdict.reasons);
    key("advice", verdict.advice);
    if (has("findings")) key("findings", verdict.findings);
    for (std::size_t k = verdict.findings.size(); k < verdict.reasons.size(); ++k)
      verdict.findings.push_back({rule_in_sentence(verdict.reasons[k])});
  }

  void marginals(std::vector<Marginal>& all) {
    if (reads_) {
      for (const auto& member : slot("parameters").items()) names_.push_back(member.key());
    }
    by_name("parameters", all);
  }

 private:
  void fields(Marginal& m) {
    key("mean", m.mean);
    key("sd", m.sd);
    key("mcse", m.mcse);
    key("mcse_sd", m.mcse_sd);
    key("q05", m.q05);
    key("q50", m.q50);
    key("q95", m.q95);
    key("ess_bulk", m.ess_bulk);
    key("ess_tail", m.ess_tail);
    key("rhat", m.rhat);
  }

  void fields(Finding& finding) {
    std::string rule(name_of(finding.rule));
    key("rule", rule);
    text_or_null("parameter", finding.parameter);
    key("value", finding.value);
    key("limit", finding.limit);
    if (reads_) finding.rule = rule_named(rule);
  }

  void fields(Mode& mode) {
    key("weight", mode.weight);
    key("weight_err", mode.weight_err);
    by_name("center", mode.center);
    by_name("center_err", mode.center_err);
    by_name("sd", mode.sd);
  }

  void fields(RunRecord::BestFit& fit) {
    by_name("parameters", fit.parameters);
    key("log_likelihood", fit.log_likelihood);
    key("chi2", fit.chi2);
    key("dof", fit.dof);
    key("chi2_per_dof", fit.chi2_per_dof);
  }

  void fields(RunRecord::Inputs& data) {
    text_or_null("file", data.file);
    key("columns", data.columns);
    if (has("roles")) members("roles", data.roles);
    key("where", data.where);
    text_or_null("covariance", data.covariance);
    text_or_null("systematics", data.systematics);
    key("rows", data.rows);
    if (has("disabled_rows")) key("disabled_rows", data.disabled_rows);
    key("hash", data.hash);
    if (has("inputs_hash")) key("inputs_hash", data.inputs_hash);
  }

  void fields(Traffic& traffic) {
    key("launches", traffic.launches);
    key("synchronizations", traffic.synchronizations);
    key("bytes_to_host", traffic.bytes_to_host);
    key("bytes_to_device", traffic.bytes_to_device);
  }

  void fields(RunRecord::Seconds& seconds) {
    key("total", seconds.total);
    key("compile", seconds.compile);
    key("sampling", seconds.sampling);
    key("warmup", seconds.warmup);
    key("check", seconds.check);
  }

  void fields(RunRecord::Source& run) {
    key("seed", run.seed);
    key("sampler", run.sampler);
    key("method", run.method);
    key("device", run.device);
    key("verdict", run.verdict);
    key("log_z", run.log_z.value);
    key("log_z_err", run.log_z.error);
    members("diagnostics", run.diagnostics);
  }

  // Some keys are optional, or are younger than format 1. This says whether such a key is there
  // to be read, or `is_set` to be written.
  bool has(const char* name, bool is_set = true) const {
    return reads_ ? object_.contains(name) : is_set;
  }

  Json& slot(const char* name) {
    return reads_ ? object_.at(name) : append_member(object_, name, {});
  }

  template <class Value>
  void key(const char* name, Value& value) {
    transfer(slot(name), value);
  }

  void text_or_null(const char* name, std::string& text) {
    Json& json = slot(name);
    if (reads_ ? !json.is_null() : !text.empty()) transfer(json, text);
  }

  // An object for a list of names and values.
  template <class Pair>
  void members(const char* name, std::vector<Pair>& pairs) {
    Json& json = slot(name);
    if (reads_) pairs.resize(json.size());
    const Keys object(json, reads_, names_, pairs.size());
    auto next = json.begin();
    for (auto& [label, value] : pairs) {
      if (reads_) label = next.key();
      transfer(reads_ ? *next++ : append_member(json, label, {}), value);
    }
  }

  // An object with a value for each parameter: in their order, unless a program has sorted them.
  template <class Value>
  void by_name(const char* name, std::vector<Value>& values) {
    Json& json = slot(name);
    const Keys object(json, reads_, names_, names_.size());
    if (reads_) values.resize(names_.size());
    auto next = json.begin();
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool is_next = reads_ && next != json.end() && next.key() == names_[i];
      transfer(is_next  ? *next++
               : reads_ ? json.at(names_[i])
                        : append_member(json, names_[i], {}),
               values[i]);
    }
  }

  template <class Value>
  void transfer(Json& json, Value& value) {
    if constexpr (!std::is_constructible_v<Json, Value>) {
      Keys(json, reads_, names_).fields(value);
    } else if (reads_) {
      json.get_to(value);
    } else {
      json = value;
    }
  }

  // A figure that is not finite is null in a file, and NaN once it is read.
  void transfer(Json& json, double& value) {
    if (reads_) {
      value = json.is_null() ? not_applicable : json.get<double>();
      if (std::isinf(value)) value = not_applicable;
    } else {
      json = value;
    }
  }

  template <class Value>
  void transfer(Json& json, std::vector<Value>& values) {
    if (reads_) {
      values.resize(json.size(), Value{});
    } else {
      json = Json::array_t(values.size());
    }
    for (std::size_t i = 0; i < values.size(); ++i) transfer(json.at(i), values[i]);
  }

  template <class Value>
  void transfer(Json& json, std::optional<Value>& value) {
    if (reads_ && !json.is_null()) value.emplace();
    if (value) transfer(json, *value);
  }

  void transfer(Json& json, std::shared_ptr<const Json>& value) {
    if (reads_) {
      value = std::make_shared<const Json>(std::move(json));
    } else {
      json = *value;
    }
  }

  Json& object_;
  bool reads_;
  std::vector<std::string>& names_;
};

Json write_record(const RunRecord& record, bool is_row) {
  auto& unchanged = const_cast<RunRecord&>(record);
  Json json;
  Keys(json, false, unchanged.names, 48).record(unchanged, is_row);
  return json;
}

RunRecord read_record(Json& json, bool is_row) {
  RunRecord record;
  Keys(json, true, record.names).record(record, is_row);
  return record;
}

[[noreturn]] void refuse_summary(const std::filesystem::path& folder, std::string_view fault) {
  refuse("{} is not a whole summary of a run: {}. Run it again.",
         (folder / summary_file_name).string(), fault);
}

}  // namespace

Json write_summary(const RunRecord& record) { return write_record(record, false); }
Json write_row(const RunRecord& record) { return write_record(record, true); }
RunRecord read_row(Json row) { return read_record(row, true); }

RunRecord read_summary(Json summary, const std::filesystem::path& folder) {
  try {
    RunRecord record = read_record(summary, false);
    if (record.names.empty()) refuse_summary(folder, "it has no parameters");
    record.folder = folder;
    return record;
  } catch (const Json::exception& error) {
    refuse_summary(folder, error.what());
  }
}

Json write_verdict(Verdict verdict) {
  Json json;
  std::vector<std::string> no_names;
  Keys(json, false, no_names).verdict(verdict, true);
  return json;
}

Json write_marginals(std::vector<std::string> names, std::vector<Marginal> marginals) {
  Json json;
  Keys(json, false, names).marginals(marginals);
  return json;
}

Json load_summary(const std::filesystem::path& folder) {
  constexpr int deepest_nesting = 32;
  const std::string file = (folder / summary_file_name).string();
  if (std::error_code absent; std::filesystem::exists(folder / data_sets_manifest, absent)) {
    refuse("{} holds many data sets. Fit them with --save-draws, and name a folder in {}.",
           folder.string(), (folder / "runs").string());
  }
  std::ifstream stream(file);
  if (!stream || std::filesystem::is_directory(file))
    refuse("cannot read {}. Name a folder that tercet run --out wrote.", file);
  Json summary;
  int format = 0;
  try {
    summary = parse_ordered(stream, deepest_nesting);
    format = summary.at("format");
  } catch (const std::exception& error) {
    refuse_summary(folder, error.what());
  }
  require_format(file, format, summary_format);
  return summary;
}

}  // namespace tercet
