#include "host/app/data_sets/fit_one.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/app/run/execute.hpp"
#include "host/app/run/save.hpp"
#include "host/base/refuse.hpp"
#include "host/io/results/manifest.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/samplers/registry.hpp"

namespace tercet {
namespace {

constexpr std::size_t most_modes_kept = 5;

Json goals_of(const Settings& settings) {
  return {{"length",
           {settings.ess.value_or(0), settings.draws.value_or(0), settings.log_z_err.value_or(0)}},
          {"limits", {settings.max_seconds, settings.max_calls.value_or(0)}}};
}

Origin origin_on(std::string_view device, const RunRequest& request, const Setup& setup) {
  Settings settings = request.settings;
  settings.seed = *request.seed;
  return origin_of(request, settings, setup, device);
}

// Those that are set.
Json facts_of(const Origin& origin) {
  Json facts = Json::object();
  for (const Origin::Fact& fact : origin.facts) {
    if (!fact.value.starts_with("null")) facts[fact.name] = fact.value;
  }
  return facts;
}

bool is_unrecorded(const std::string& name, const Json& facts) {
  return name == other_sources_fact && !facts.contains(name);
}

// Each thread keeps its stream, memory and loaded kernels from one data set to the next. The
// streams of all threads run on the card together.
std::shared_ptr<Gpu> gpu_of_thread(DeviceChoice device) {
  thread_local std::shared_ptr<Gpu> gpu;
  if (!gpu) gpu = open_gpu(device);
  return gpu;
}

// A run's summary, less what depends on the machine or is the same in every row.
void add_summary(const Setup& setup, const Run& run, Json& row) {
  Json summary = summarize_run(setup, run);
  for (const char* key : {"format", "version", "threads", "seconds", "settings", "gpu_traffic"})
    summary.erase(key);
  Json& modes = summary["modes"];
  const std::size_t count = modes.size();
  if (count > most_modes_kept) modes.erase(modes.begin() + most_modes_kept, modes.end());
  for (const auto& entry : summary.items()) row[entry.key()] = std::move(entry.value());
  row["mode_count"] = count;
}

}  // namespace

Fitter::Fitter(const DataSets& sets, RunRequest request, u64 seed, bool save_draws,
               std::filesystem::path work_folder, const RunHooks& hooks)
    : sets_(sets),
      request_(std::move(request)),
      seed_(seed),
      save_draws_(save_draws),
      work_folder_(std::move(work_folder)),
      hooks_{.interrupt = hooks.interrupt, .hung = hooks.hung} {
  if (save_draws && request_.out.empty()) refuse("--save-draws needs a folder. Give --out DIR.");
  if (request_.pointwise && !save_draws)
    refuse("--pointwise saves a file for each data set. Add --save-draws.");
  Settings& settings = request_.settings;
  implied_sampler(settings);
  settings.brief = true;
  if (!settings.ess && !settings.draws && !settings.classic) settings.ess = many_ess;
  request_.model = {};
}

RunRequest Fitter::request_for(std::size_t set) const {
  RunRequest own = request_;
  own.model = sets_.model(set);
  own.seed = seed_of_part(seed_, sets_.name(set));
  own.clock = {};
  own.data_set = sets_.name(set);
  return own;
}

u64 Fitter::id_of(std::size_t set) const { return hash_text(sets_.name(set)); }

std::string Fitter::fit(std::size_t set, ThreadPool& pool,
                        const std::atomic<bool>* interrupt) const {
  Json entry = {{"id", id_of(set)}};
  Json row = {{"data_set", sets_.name(set)}, {"verdict", error_verdict}};
  bool saving = false;
  try {
    RunRequest own = request_for(set);
    const RunHooks hooks = {
        .interrupt = interrupt, .gpus = {.open = gpu_of_thread}, .hung = hooks_.hung};
    const Setup setup = set_up_run(own, hooks);
    if (own.pointwise && !setup.model->has_pointwise())
      refuse("--pointwise needs a model's header that observes data.");
    // The journal is the checkpoint, so the run itself has no folder.
    const std::filesystem::path out = std::exchange(own.out, "");
    own.resume = own.pointwise = false;
    own.keeps_details = save_draws_;
    const Run run = execute(own, setup, pool, hooks);
    add_summary(setup, run, row);
    if (!out.empty()) {
      own.out = out;
      const Origin origin = origin_on(run.device, own, setup);
      entry.update({{"facts", facts_of(origin)},
                    {"goals", goals_of(own.settings)},
                    {"build", origin.build}});
    }
    if (save_draws_) {
      saving = true;
      const std::string folder = "runs/" + folder_name(sets_.name(set));
      save_run(RunDirectory(work_folder_ / folder, true), setup, run, request_.pointwise, pool);
      row["folder"] = folder;
    }
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    if (saving) throw;
    row["reasons"] = {error.what()};
  }
  entry["row"] = std::move(row);
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// A row that is fitted already must not be lost to a lower limit on time.
RunRequest Fitter::unhurried_request(std::size_t set) const {
  RunRequest own = request_for(set);
  own.settings.max_seconds = std::max(own.settings.max_seconds, default_max_seconds);
  return own;
}

Json Fitter::facts_now(std::size_t set) const {
  try {
    const RunRequest own = unhurried_request(set);
    return facts_of(origin_on("cpu", own, set_up_run(own, hooks_)));
  } catch (const InputError&) {
    return nullptr;
  }
}

bool Fitter::has_lost_its_file(std::size_t set) const {
  try {
    const ModelRequest model = sets_.model(set);
    std::error_code error;
    return !model.rows && !std::filesystem::exists(model.data_file, error);
  } catch (const InputError&) {
    return false;
  }
}

void Fitter::require_same_model(const Json& entry, const Json& facts) const {
  const Json& earlier = entry.at("facts");
  for (const Json* either : {&facts, &earlier}) {
    for (const auto& fact : either->items()) {
      const std::string& name = fact.key();
      if (name == "--seed" || name == "the data" || name.ends_with("priors") ||
          is_unrecorded(name, earlier) || facts.value(name, "") == earlier.value(name, ""))
        continue;
      refuse("cannot resume {}: {} changed. Undo that, or start again with --overwrite.",
             request_.out, name);
    }
  }
}

bool Fitter::can_keep(std::size_t set, const Json& entry, bool& from_other_build) const {
  const auto refuse_change = [&](std::string_view change) {
    refuse(
        "cannot resume {}: for {}, which is fitted already, {} Undo that, or start again with "
        "--overwrite.",
        request_.out, table::quote(sets_.name(set)), change);
  };
  const Json& row = entry.at("row");
  Origin origin;
  try {
    const RunRequest own = unhurried_request(set);
    const std::string device = row.at("device");
    const Setup setup = set_up_run(own, hooks_);
    const std::optional<Setup> former = setup.model->former_setup(setup);
    if (former && facts_of(origin_on(device, own, *former)) == entry.at("facts")) return false;
    origin = origin_on(device, own, setup);
  } catch (const InputError& error) {
    refuse_change(fmt::format("something has changed: {}", error.what()));
  }
  const Json facts = facts_of(origin);
  for (const Origin::Fact& fact : origin.facts) {
    if (!is_unrecorded(fact.name, entry.at("facts")) &&
        facts.value(fact.name, "") != entry.at("facts").value(fact.name, ""))
      refuse_change(fact.name + " changed.");
  }
  from_other_build = origin.build != entry.at("build").get<std::string>();
  const Json goals = goals_of(request_.settings);
  return goals["length"] == entry.at("goals").at("length") &&
         (row.at("verdict") == verdict_of({}) || goals == entry["goals"]) &&
         (!save_draws_ || row.contains("folder"));
}

void Fitter::warm_up() const {
  try {
    const RunRequest own = request_for(0);
    if (names_header(own.model)) set_up_run(own, hooks_);
  } catch (const InputError&) {
    // Its row will say so.
  }
}

// A quote within a JSON string has a backslash before it, so only a key can match.
std::string_view row_of(std::string_view entry) {
  constexpr std::string_view key = R"("row":{"data_set")";
  entry.remove_suffix(1);
  return entry.substr(entry.find(key) + key.find('{'));
}

std::string_view verdict_of_row(std::string_view row) {
  constexpr std::string_view key = R"(,"verdict":")";
  row.remove_prefix(row.find(key) + key.size());
  return row.substr(0, row.find('"'));
}

std::string folder_name(std::string_view name) {
  std::string safe(name.substr(name.size() - std::min<std::size_t>(name.size(), 80)));
  for (char& c : safe) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || table::is_digit(c);
    if (!is_plain && (&c == safe.data() || !table::is_one_of(c, "+-."))) c = '_';
  }
  // No plain name has a ~.
  return safe == name && !name.empty() ? safe : fmt::format("{}~{:016x}", safe, hash_text(name));
}

}  // namespace tercet
