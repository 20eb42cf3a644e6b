#include "host/merge/ranked_run.hpp"

#include <fmt/core.h>

#include <cmath>
#include <sstream>

#include "host/run/durable_file.hpp"
#include "host/run/fitted_data.hpp"
#include "host/run/likelihood.hpp"
#include "host/run/manifest.hpp"
#include "host/run/save.hpp"
#include "host/table/refuse.hpp"
#include "host/table/text_file.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// Chains are cut to one length, and an ESS is itself uncertain.
constexpr double ess_margin = 1.03;

struct Division {
  u64 seed;
  int parts;
};

fs::path folder_of_part(const RunRequest& request, int part) {
  return fs::path(request.out) / fs::path(ranks_manifest).replace_filename(std::to_string(part));
}

RunRequest request_of_part(RunRequest request, const Setup& setup, const Division& division,
                           int part) {
  Settings& settings = request.settings;
  const int parts = division.parts;
  if (settings.ess || !(settings.draws || settings.classic))
    settings.ess = std::ceil(ess_margin * setup.likelihood->ess_target(settings) / parts);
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
    table::refuse("--chains {} leaves some of the {} ranks none. Raise it, or start fewer ranks.",
                  *request.settings.chains, ranks);
  }
  if (request.out.empty()) return {seed_for(request, std::nullopt), ranks};
  const fs::path file = fs::path(request.out) / ranks_manifest;
  const bool resumes = resumes_ranked_run(request);
  directory.emplace(request.out, request.overwrite || resumes);
  if (!resumes && !request.overwrite && fs::exists(file)) {
    table::refuse(
        "--out {0}: it holds an unfinished run. Continue that with tercet resume {0}, choose "
        "another folder, or add --overwrite.",
        request.out);
  }
  const auto earlier = resumes ? std::optional(read_manifest(file)) : std::nullopt;
  const Division division = {seed_for(request, earlier), earlier ? earlier->parts : ranks};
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
  run.device = summary["device"] == "cuda" ? "cuda" : "cpu";
  run.threads = summary["threads"];
  // The parts ran side by side.
  for (Json& seconds : summary["seconds"]) seconds = seconds.get<double>() / division.parts;
  run.result.sampling_seconds = summary["seconds"]["sampling"];
  summary["seconds"]["total"] = run.total_seconds =
      std::max(run.total_seconds / division.parts, request.clock.seconds());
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
  std::string earlier_manifest;
  if (ranks.is_first()) {
    implied_sampler(request.settings);
    setup = set_up(request.model);
    division = begin(request, ranks.size(), directory);
    if (directory) {
      const fs::path file = fs::path(request.out) / ranks_manifest;
      if (fs::exists(file)) earlier_manifest = table::read_text_file(file);
      replace_file(file, manifest_text(request, division.seed, division.parts));
    }
  }
  std::istringstream(ranks.broadcast(fmt::format("{} {}", division.seed, division.parts))) >>
      division.seed >> division.parts;
  if (!setup) setup = set_up(request.model);

  ThreadPool pool(request.threads);
  std::vector<FinishedRun> parts;
  for (int part = ranks.rank(); part < division.parts; part += ranks.size()) {
    Run run;
    try {
      run = execute(request_of_part(request, *setup, division, part), *setup, pool, hooks);
    } catch (const InputError&) {
      if (directory && part == 0) withdraw(request, earlier_manifest);
      throw;
    }
    std::vector<RunTable> tables = tables_of(*setup, run, request.pointwise);
    if (request.out.empty()) tables.resize(1);
    parts.push_back(
        finished_run(fmt::format("rank {}", part), summarize_run(*setup, run), tables, pool));
  }
  if (!ranks.is_first()) {
    for (const FinishedRun& part : parts)
      send_finished_run(part, [&](std::string_view bytes) { ranks.send(0, bytes); });
    return;
  }
  for (int part = 0; part < division.parts; ++part) {
    if (const int rank = part % ranks.size(); rank > 0)
      parts.push_back(receive_finished_run([&] { return ranks.receive(rank, {hooks.interrupt}); }));
  }
  MergedRun merged = merge_runs(parts, pool);
  parts.clear();
  describe_whole(request, division, *setup, merged);
  finished(*setup, merged);
  if (!directory) return;
  merged.files.texts = fitted_data_files(setup->data);
  save_finished_run(*directory, merged.files, pool);
}

}  // namespace tercet
