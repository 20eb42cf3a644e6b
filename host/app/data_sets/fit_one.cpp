#include "host/app/data_sets/fit_one.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/app/run/origin.hpp"
#include "host/app/run/save.hpp"
#include "host/app/run/summary.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/samplers/registry.hpp"

namespace tercet {
namespace {

constexpr std::size_t most_modes_kept = 5;

// All of a data set's entry that is known before it is fitted.
JournalEntry entry_for(std::string_view device, const RunRequest& request, const Setup& setup) {
  Settings settings = request.settings;
  settings.seed = *request.seed;
  const Origin origin = origin_of(request, settings, setup, device);
  JournalEntry entry = {.length = {settings.ess.value_or(0), 1.0 * settings.draws.value_or(0),
                                   settings.log_z_err.value_or(0)},
                        .limits = {settings.max_seconds, 1.0 * settings.max_calls.value_or(0)},
                        .build = origin.build};
  for (const Origin::Fact& fact : origin.facts) {
    if (!fact.value.starts_with("null")) entry.facts[fact.name] = fact.value;
  }
  return entry;
}

// The names of the facts that differ, with those of the model and the data before the options.
std::vector<std::string> changes_between(JournalEntry::Facts earlier, JournalEntry::Facts now) {
  if (!earlier.contains(other_sources_fact)) now.erase(other_sources_fact);
  for (const auto& [name, value] : earlier) now.try_emplace(name);
  std::vector<std::string> names;
  for (const auto& [name, value] : now) {
    if (earlier[name] != value) names.push_back(name);
  }
  std::stable_partition(names.begin(), names.end(),
                        [](const std::string& name) { return name[0] != '-'; });
  return names;
}

// As JSON would store it, so that a row reads the same whether it is fresh or resumed.
void make_utf8(std::string& text) { text = Json::parse(to_line(text)); }

// Each thread keeps its stream, memory and loaded kernels from one data set to the next. The
// streams of all threads run on the card together.
std::shared_ptr<Gpu> gpu_of_thread(DeviceChoice device) {
  thread_local std::shared_ptr<Gpu> gpu;
  if (!gpu) gpu = open_gpu(device);
  return gpu;
}

// Thousands of rows stay in memory, so each drops its settings and its lighter modes.
RunRecord row_of(const Setup& setup, const Run& run) {
  RunRecord row = record_of(setup, run);
  row.settings.reset();
  row.mode_count = row.modes.size();
  row.modes.resize(std::min(row.mode_count, most_modes_kept));
  row.modes.shrink_to_fit();
  return row;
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
  settings.is_survey = true;
  if (!settings.ess && !settings.draws && !settings.classic) settings.ess = many_ess;
  const std::string table = request_.out.empty() ? "" : read_file(request_.model.data_file);
  if (!table.empty())
    table_hash_ = to_hex(hash_text(table, hash_text(to_line(request_.model.where))));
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

JournalEntry Fitter::fit(std::size_t set, ThreadPool& pool,
                         const std::atomic<bool>* interrupt) const {
  JournalEntry entry;
  RunRecord row;
  bool saving = false;
  try {
    RunRequest own = request_for(set);
    const RunHooks hooks = {
        .interrupt = interrupt, .gpus = {.open = gpu_of_thread}, .hung = hooks_.hung};
    const Setup setup = set_up_run(own, hooks);
    if (own.pointwise) require_pointwise(setup);
    // The journal is the checkpoint, so the run itself has no folder.
    const std::filesystem::path out = std::exchange(own.out, "");
    own.resume = own.pointwise = false;
    own.keeps_details = save_draws_;
    const Run run = execute(own, setup, pool, hooks);
    row = row_of(setup, run);
    own.out = out;
    if (!out.empty()) entry = entry_for(run.device, own, setup);
    if (save_draws_) {
      saving = true;
      row.folder = "runs/" + folder_name(sets_.name(set));
      save_run(RunDirectory(work_folder_ / row.folder, true), setup, run, request_.pointwise, pool);
    }
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    if (saving) throw;
    row = {.verdict = {std::string(error_verdict), {}, {error.what()}}};
  }
  make_utf8(row.data_set = sets_.name(set));
  std::ranges::for_each(row.verdict.reasons, make_utf8);
  std::ranges::for_each(row.notes, make_utf8);
  entry.id = id_of(set);
  entry.row = std::move(row);
  entry.table_hash = table_hash_;
  return entry;
}

// A row that is fitted already must not be lost to a lower limit on time.
RunRequest Fitter::unhurried_request(std::size_t set) const {
  RunRequest own = request_for(set);
  own.settings.max_seconds = std::max(own.settings.max_seconds, default_max_seconds);
  return own;
}

JournalEntry::Facts Fitter::facts_now(std::size_t set) const {
  try {
    const RunRequest own = unhurried_request(set);
    return entry_for("cpu", own, set_up_run(own, hooks_)).facts;
  } catch (const InputError&) {
    return {};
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

void Fitter::require_same_model(const JournalEntry& entry, const JournalEntry::Facts& facts) const {
  for (const std::string& name : changes_between(entry.facts, facts)) {
    if (name == "--seed" || name == "the data" || name.ends_with("priors")) continue;
    refuse("cannot resume {}: {} changed. Undo that, or start again with --overwrite.",
           request_.out, name);
  }
}

bool Fitter::can_keep(std::size_t set, const JournalEntry& entry, bool& from_other_build) const {
  const auto refuse_change = [&](std::string_view change) {
    refuse(
        "cannot resume {}: for {}, which is fitted already, {} Undo that, or start again with "
        "--overwrite.",
        request_.out, table::quote(sets_.name(set)), change);
  };
  const RunRecord& row = *entry.row;
  JournalEntry now;
  try {
    RunRequest own = unhurried_request(set);
    const Setup setup = set_up_run(own, hooks_);
    own.settings = request_.settings;
    const std::optional<Setup> former = setup.model->former_setup(setup);
    if (former && entry_for(row.device, own, *former).facts == entry.facts) return false;
    now = entry_for(row.device, own, setup);
  } catch (const InputError& error) {
    refuse_change(fmt::format("something has changed: {}", error.what()));
  }
  for (const std::string& name : changes_between(entry.facts, now.facts))
    refuse_change(name + " changed.");
  from_other_build = now.build != entry.build;
  return now.length == entry.length && (row.verdict.is_ok() || now.limits == entry.limits) &&
         (!save_draws_ || !row.folder.empty());
}

void Fitter::warm_up() const {
  try {
    const RunRequest own = request_for(0);
    if (names_header(own.model)) set_up_run(own, hooks_);
  } catch (const InputError&) {
    // The fault is reported in the data set's row.
  }
}

std::string folder_name(std::string_view name) {
  std::string safe(name.substr(name.size() - std::min<std::size_t>(name.size(), 80)));
  for (char& c : safe) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || table::is_digit(c);
    if (!is_plain && (&c == safe.data() || !table::is_one_of(c, "+-."))) c = '_';
  }
  // No plain name has a ~, so an altered name cannot collide with one.
  return safe == name && !name.empty() ? safe : fmt::format("{}~{:016x}", safe, hash_text(name));
}

}  // namespace tercet
