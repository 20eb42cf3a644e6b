#include "host/app/merge/ranked_run.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <map>
#include <sstream>
#include <unordered_set>

#include "host/app/run/origin.hpp"
#include "host/app/run/save.hpp"
#include "host/app/run/summary.hpp"
#include "host/base/durable_file.hpp"
#include "host/base/refuse.hpp"
#include "host/base/state_record.hpp"
#include "host/base/whole_file.hpp"
#include "host/inference/plan.hpp"
#include "host/io/results/fitted_data.hpp"
#include "host/models/model.hpp"
#include "host/samplers/registry.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// Each part aims a little high, since chains are cut to one length and an ESS is uncertain.
constexpr double ess_margin = 1.03;
constexpr double most_surplus = 8;

bool aims_for_ess(const Settings& settings) {
  return settings.ess || !(settings.draws || settings.classic);
}

fs::path folder_of_part(const RunRequest& request, int part) {
  return fs::path(request.out) / fs::path(ranks_manifest).replace_filename(std::to_string(part));
}

RunRequest request_of_part(RunRequest request, const Setup& setup, const Manifest& division,
                           int part) {
  Settings& settings = request.settings;
  const int parts = division.parts;
  if (aims_for_ess(settings)) {
    settings.ess =
        std::ceil(ess_margin * division.surplus * expected_ess(setup.target, settings) / parts);
  }
  if (settings.log_z_err) *settings.log_z_err *= std::sqrt(parts) / ess_margin;
  if (settings.max_calls) settings.max_calls = *settings.max_calls / parts + 1;
  if (settings.chains) settings.chains = (*settings.chains + parts - 1 - part) / parts;
  request.seed = seed_of_part(division.seed, std::to_string(part));
  if (request.out.empty()) return request;
  request.out = folder_of_part(request, part);
  request.checkpoints_only = request.resume = true;
  request.overwrite = false;
  return request;
}

// The first rank claims the folder, and decides how the work is divided.
Manifest begin(const RunRequest& request, int ranks, std::optional<RunDirectory>& directory) {
  require_resumable(request);
  if (request.settings.chains.value_or(ranks) < ranks && !resumes_ranked_run(request)) {
    refuse("--chains {} leaves some of the {} ranks none. Raise it, or start fewer ranks.",
           *request.settings.chains, ranks);
  }
  if (request.out.empty()) return {{{}, "", "", seed_for(request)}, ranks};
  const fs::path file = fs::path(request.out) / ranks_manifest;
  const bool resumes = resumes_ranked_run(request);
  const ModelRequest& model = request.model;
  require_kept({model.data_file, model.covariance_file, model.systematics_file}, request.out);
  directory.emplace(request.out, request.overwrite || resumes);
  directory->keep_ranks();
  if (!resumes && !request.overwrite && fs::exists(file)) {
    refuse(
        "--out {0}: it holds an unfinished run. Continue that with tercet resume {0}, choose "
        "another folder, or add --overwrite.",
        request.out);
  }
  const auto earlier = resumes ? std::optional(read_manifest(file)) : std::nullopt;
  Manifest division = {invocation_of(request.words, request.out, seed_for(request, earlier)),
                       earlier ? earlier->parts : ranks, earlier ? earlier->surplus : 1};
  if (!resumes) {
    directory->checkpoints().remove_others();
    if (fs::exists(file)) fs::remove_all(file.parent_path());
    for (int part = 0; part < ranks; ++part)
      CheckpointFiles(folder_of_part(request, part)).remove_others();
    fs::create_directories(file.parent_path());
  }
  return division;
}

// A refused command must not become the one that `tercet resume` repeats, nor occupy the folder.
void withdraw(const RunRequest& request, const std::string& earlier_manifest) {
  const fs::path file = fs::path(request.out) / ranks_manifest;
  if (!earlier_manifest.empty()) {
    replace_file(file, earlier_manifest);
  } else if (!CheckpointFiles(folder_of_part(request, 0)).any()) {
    fs::remove(file);
  }
}

void describe_whole(const RunRequest& request, const Manifest& division, const Setup& setup,
                    RunRecord& merged) {
  merged.seed = division.seed;
  merged.settings = std::make_shared<const Json>(summarize_settings(setup, request.settings));
  // The parts ran side by side.
  for (const auto stage : RunRecord::stages) merged.seconds.*stage /= division.parts;
  merged.seconds.total = std::max(merged.seconds.total, request.clock.seconds());
}

SavedTable computed(const DrawColumns& columns, ThreadPool& pool) {
  const i64 rows = columns.rows();
  SavedTable table = {"", columns.names, {}, columns.chains};
  table.columns.resize(table.names.size(), std::vector<double>(rows));
  pool.for_each(pool.size(), [&](int k) {
    std::vector<double> values(table.names.size());
    for (i64 row = k * rows / pool.size(); row < (k + 1) * rows / pool.size(); ++row) {
      columns.fill(row, values.data());
      for (std::size_t i = 0; i < values.size(); ++i) table.columns[i][row] = values[i];
    }
  });
  return table;
}

// A part travels to the first rank as a description, and then the bytes of each column.
void send_part(const RunRecord& part, const Ranks& ranks) {
  Json description = {{"name", part.folder}, {"summary", write_summary(part)}};
  for (const auto& [file, table] : part.tables)
    description["tables"][file] = {table.names, table.chains};
  std::string packed;
  Json::to_cbor(description, packed);
  ranks.send(0, packed);
  for (const auto& [file, table] : part.tables) {
    for (const std::vector<double>& column : table.columns) ranks.send(0, bytes_of(column));
  }
}

RunRecord receive_part(int rank, const Ranks& ranks, Interrupt interrupt) {
  Json description = Json::from_cbor(ranks.receive(rank, interrupt));
  RunRecord part =
      read_summary(std::move(description["summary"]), description["name"].get<std::string>());
  for (const auto& entry : description["tables"].items()) {
    SavedTable& table = part.tables[entry.key()] = {"", entry.value()[0], {}, entry.value()[1]};
    for (std::size_t i = 0; i < table.names.size(); ++i) {
      const std::string bytes = ranks.receive(rank, interrupt);
      std::memcpy(table.columns.emplace_back(bytes.size() / sizeof(double)).data(), bytes.data(),
                  bytes.size());
    }
  }
  return part;
}

// Cutting chains to one length may leave the whole short of its goal. Returns the factor by which
// the parts' goals must rise, or 1.
double shortfall(const Settings& settings, const Setup& setup, const RunRecord& merged) {
  if (!aims_for_ess(settings) || merged.chains_per_group == 0 || !merged.verdict.is_ok()) return 1;
  const std::vector<std::string> judged = setup.target.judged_names();
  const std::unordered_set<std::string_view> is_judged(judged.begin(), judged.end());
  double ess = infinity();
  for (std::size_t i = 0; i < merged.names.size(); ++i) {
    if (is_judged.contains(merged.names[i])) ess = std::fmin(ess, merged.marginals[i].ess_bulk);
  }
  const double factor = expected_ess(setup.target, settings) / ess;
  return factor > 1 ? 1.1 * factor : 1;
}

}  // namespace

bool resumes_ranked_run(const RunRequest& request) {
  return request.resume && fs::exists(fs::path(request.out) / ranks_manifest) &&
         !CheckpointFiles(request.out).any();
}

void execute_on_ranks(const RunRequest& request, const Ranks& ranks, const RunHooks& hooks,
                      const std::function<void(const Setup&, const RunRecord&)>& finished) {
  // The first rank goes ahead, so that a header is compiled once and a fault is told once.
  std::optional<Setup> setup;
  std::optional<RunDirectory> directory;
  Manifest division;
  const fs::path manifest = fs::path(request.out) / ranks_manifest;
  std::string earlier_manifest;
  if (ranks.is_first()) {
    implied_sampler(request.settings);
    setup = set_up_run(request, hooks);
    division = begin(request, ranks.size(), directory);
    if (directory) earlier_manifest = read_file(manifest);
  }
  const auto announce = [&](bool is_new) {
    if (directory && is_new) replace_file(manifest, manifest_text(division));
    std::istringstream(ranks.broadcast(
        fmt::format("{} {} {}", division.seed, division.parts, division.surplus))) >>
        division.seed >> division.parts >> division.surplus;
  };
  announce(true);
  if (!setup) setup = set_up_run(request, hooks);
  const double set_up_seconds = seconds_of_set_up(request, *setup);

  ThreadPool pool(request.threads);
  std::map<int, Record> states;
  const auto run_part = [&](int part) {
    RunHooks own = hooks;
    own.state = &states[part];
    own.wants_draws = true;
    try {
      RunRequest asked = request_of_part(request, *setup, division, part);
      asked.set_up_seconds = set_up_seconds;
      const Run run = execute(asked, *setup, pool, own);
      std::vector<RunTable> tables = tables_of(*setup, run, request.pointwise);
      if (request.out.empty()) tables.resize(1);
      // Read back, it has the same figures as a part that another rank has sent.
      RunRecord record = read_summary(summarize_run(*setup, run), fmt::format("rank {}", part));
      for (const RunTable& table : tables)
        record.tables.emplace(table.file_name, computed(table.columns, pool));
      return record;
    } catch (const InputError&) {
      if (directory && part == 0) withdraw(request, earlier_manifest);
      throw;
    }
  };
  RunRecord merged;
  for (double surplus = 0; division.surplus > surplus;) {
    surplus = division.surplus;
    std::vector<RunRecord> parts;
    for (int part = ranks.rank(); part < division.parts; part += ranks.size())
      parts.push_back(run_part(part));
    if (ranks.is_first()) {
      for (int part = 0; part < division.parts; ++part) {
        if (const int rank = part % ranks.size(); rank > 0)
          parts.push_back(receive_part(rank, ranks, {hooks.interrupt}));
      }
      merged = merge_runs(std::move(parts), pool);
      if (surplus < most_surplus) division.surplus *= shortfall(request.settings, *setup, merged);
    } else {
      for (const RunRecord& part : parts) send_part(part, ranks);
    }
    announce(division.surplus > surplus);
  }
  if (!ranks.is_first()) return;
  states.clear();
  describe_whole(request, division, *setup, merged);
  finished(*setup, merged);
  if (!directory) return;
  merged.texts = fitted_data_files(setup->model->fitted_data());
  merged.save(*directory, pool);
}

}  // namespace tercet
