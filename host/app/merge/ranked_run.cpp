#include "host/app/merge/ranked_run.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <sstream>
#include <unordered_set>

#include "host/app/run/save.hpp"
#include "host/base/durable_file.hpp"
#include "host/base/refuse.hpp"
#include "host/base/state_record.hpp"
#include "host/inference/plan.hpp"
#include "host/io/results/fitted_data.hpp"
#include "host/io/results/manifest.hpp"
#include "host/io/table/text_file.hpp"
#include "host/models/model.hpp"
#include "host/samplers/registry.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// Chains are cut to one length, and an ESS is itself uncertain.
constexpr double ess_margin = 1.03;
constexpr double most_surplus = 8;

struct Division {
  u64 seed;
  int parts;
  double surplus = 1;
};

bool aims_for_ess(const Settings& settings) {
  return settings.ess || !(settings.draws || settings.classic);
}

fs::path folder_of_part(const RunRequest& request, int part) {
  return fs::path(request.out) / fs::path(ranks_manifest).replace_filename(std::to_string(part));
}

RunRequest request_of_part(RunRequest request, const Setup& setup, const Division& division,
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

// On the first rank.
Division begin(const RunRequest& request, int ranks, std::optional<RunDirectory>& directory) {
  require_resumable(request);
  if (request.settings.chains.value_or(ranks) < ranks && !resumes_ranked_run(request)) {
    refuse("--chains {} leaves some of the {} ranks none. Raise it, or start fewer ranks.",
           *request.settings.chains, ranks);
  }
  if (request.out.empty()) return {seed_for(request, std::nullopt), ranks};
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
  const Division division = {seed_for(request, earlier), earlier ? earlier->parts : ranks,
                             earlier ? earlier->surplus : 1};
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

void describe_whole(const RunRequest& request, const Division& division, const Setup& setup,
                    MergedRun& merged) {
  Run& run = merged.run;
  Json& summary = merged.files.summary;
  run.settings = request.settings;
  summary["seed"] = run.settings.seed = division.seed;
  summary["settings"] = summarize_settings(setup, request.settings);
  const auto* device = std::ranges::find(device_names, summary["device"].get<std::string>());
  run.device = device != device_names.end() ? *device : "cpu";
  run.threads = summary["threads"];
  // The parts ran side by side.
  for (Json& seconds : summary["seconds"]) seconds = seconds.get<double>() / division.parts;
  run.result.sampling_seconds = summary["seconds"]["sampling"];
  summary["seconds"]["total"] = run.total_seconds =
      std::max(run.total_seconds / division.parts, request.clock.seconds());
}

// On the first rank: all the parts, given its own.
std::vector<FinishedRun> gather(std::vector<FinishedRun> own, int count, const Ranks& ranks,
                                Interrupt interrupt) {
  for (int part = 0; part < count; ++part) {
    if (const int rank = part % ranks.size(); rank > 0)
      own.push_back(receive_finished_run([&] { return ranks.receive(rank, interrupt); }));
  }
  return own;
}

// Cutting chains to one length may leave the whole short of its goal. Returns the factor by which
// the parts' goals must rise, or 1.
double shortfall(const Settings& settings, const Setup& setup, const Result& merged) {
  if (!aims_for_ess(settings) || merged.chains_per_group == 0 || !merged.findings.empty()) return 1;
  const std::vector<std::string> names = setup.target.shown_names();
  const std::vector<std::string> judged = setup.target.judged_names();
  const std::unordered_set<std::string_view> is_judged(judged.begin(), judged.end());
  double ess = infinity();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_judged.contains(names[i])) ess = std::fmin(ess, merged.marginals[i].ess_bulk);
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
                      const std::function<void(const Setup&, MergedRun&)>& finished) {
  // The first rank goes ahead, so that a header is compiled once and a fault is told once.
  std::optional<Setup> setup;
  std::optional<RunDirectory> directory;
  Division division = {};
  const fs::path manifest = fs::path(request.out) / ranks_manifest;
  std::string earlier_manifest;
  if (ranks.is_first()) {
    implied_sampler(request.settings);
    setup = set_up_run(request, hooks);
    division = begin(request, ranks.size(), directory);
    if (directory && fs::exists(manifest)) earlier_manifest = table::read_bytes(manifest);
  }
  const auto announce = [&](bool is_new) {
    if (directory && is_new) {
      replace_file(manifest,
                   manifest_text(request, division.seed, division.parts, division.surplus));
    }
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
      return finished_run(fmt::format("rank {}", part), summarize_run(*setup, run), tables, pool);
    } catch (const InputError&) {
      if (directory && part == 0) withdraw(request, earlier_manifest);
      throw;
    }
  };
  std::optional<MergedRun> merged;
  for (double surplus = 0; division.surplus > surplus;) {
    surplus = division.surplus;
    std::vector<FinishedRun> parts;
    for (int part = ranks.rank(); part < division.parts; part += ranks.size())
      parts.push_back(run_part(part));
    if (ranks.is_first()) {
      merged.emplace(
          merge_runs(gather(std::move(parts), division.parts, ranks, {hooks.interrupt}), pool));
      if (surplus < most_surplus)
        division.surplus *= shortfall(request.settings, *setup, merged->run.result);
    } else {
      for (const FinishedRun& part : parts)
        send_finished_run(part, [&](std::string_view bytes) { ranks.send(0, bytes); });
    }
    announce(division.surplus > surplus);
  }
  if (!ranks.is_first()) return;
  states.clear();
  describe_whole(request, division, *setup, *merged);
  finished(*setup, *merged);
  if (!directory) return;
  merged->files.texts = fitted_data_files(setup->model->fitted_data());
  save_finished_run(*directory, merged->files, pool);
}

}  // namespace tercet
