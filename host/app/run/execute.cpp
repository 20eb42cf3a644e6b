#include "host/app/run/execute.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/app/run/crash_report.hpp"
#include "host/app/run/labels.hpp"
#include "host/app/run/run_checkpoints.hpp"
#include "host/app/run/save.hpp"
#include "host/app/run/watchdog.hpp"
#include "host/base/refuse.hpp"
#include "host/inference/centering.hpp"
#include "host/io/results/run_record.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/models/model.hpp"
#include "host/samplers/initial_values.hpp"
#include "host/samplers/registry.hpp"

namespace tercet {
namespace {

// A header's code is the user's, so it may also crash or hang.
class RunWatch {
 public:
  RunWatch(const RunRequest& request, const RunHooks& hooks, double spent)
      : watch_({hooks.interrupt}, request.settings.max_seconds, spent) {
    if (!names_header(request.model)) return;
    std::string subject = "the model " + request.model.model;
    if (!request.data_set.empty())
      subject += fmt::format(", on the data set {},", table::quote(request.data_set));
    crash_report_.emplace(watch_, subject);
    if (!hooks.hung) return;
    watchdog_ = std::jthread([this, &hooks, subject](const std::stop_token& stop) {
      if (!finds_hang(watch_, stop)) return;
      const bool is_stopped = hooks.interrupt != nullptr && *hooks.interrupt;
      hooks.hung(fmt::format("{} does not return from a call. Check its loops.{}", subject,
                             is_stopped ? "" : " If it is only slow, raise --max-seconds."));
    });
  }

 private:
  Watch watch_;
  std::optional<CrashReport> crash_report_;
  std::jthread watchdog_;
};

// Mode `number`, from 1, of an earlier run as the start of a run on `setup`.
StartingMode starting_mode(const RunRecord& saved, int number, const Setup& setup) {
  const std::vector<std::string> names = setup.target.shown_names();
  if (std::ranges::any_of(setup.target.parameters, &Parameter::hidden)) {
    throw InputError(
        "--start-from does not apply to a model whose priors depend on parameters. Narrow a prior "
        "instead.");
  }
  if (!std::ranges::is_permutation(saved.names, names) &&
      !std::ranges::is_permutation(saved.parameter_names(), setup.target.names())) {
    refuse("--start-from {}: that run has the parameters {}, and this one {}. Free the same ones.",
           saved.folder, fmt::join(saved.names, ", "), fmt::join(names, ", "));
  }
  if (number > std::ssize(saved.modes)) {
    refuse("--mode {}: choose one from 1 to {}, the modes of {}.", number, saved.modes.size(),
           saved.folder);
  }
  const Mode& mode = saved.modes[number - 1];
  StartingMode start;
  for (const Parameter& parameter : setup.target.parameters) {
    const Prior& prior = parameter.prior;
    const std::size_t i = saved.index_of(parameter.name);
    if (!std::isfinite(prior.to_unconstrained(prior.natural(mode.center[i]))) ||
        !(mode.sd[i] > 0)) {
      refuse(
          "--mode {}: {} = {:g} ± {:g} is no place to start under this run's prior. "
          "Widen it, or choose another mode.",
          number, parameter.name, mode.center[i], mode.sd[i]);
    }
    start.center.push_back(mode.center[i]);
    start.sd.push_back(mode.sd[i]);
  }
  return start;
}

// Under `auto`, the CPU takes over from a GPU that fails, at the last checkpoint if there is one.
Run run_with_fallback(const Setup& setup, const Settings& settings, DeviceChoice device,
                      Processor& processor, ThreadPool& pool, const Progress& progress,
                      RunControl control) {
  try {
    control.host_backend = processor.host_backend.get();
    return run_model(setup, settings, *processor.backend, pool, progress, control);
  } catch (const DeviceError& error) {
    if (device != DeviceChoice::automatic ||
        (control.checkpointer != nullptr && !control.checkpointer->rewind())) {
      throw std::runtime_error(fmt::format("{}. Use --device cpu.", error.what()));
    }
    processor = fall_back_to_cpu(setup, pool, error);
    control.host_backend = nullptr;
  }
  return run_model(setup, settings, *processor.backend, pool, progress, control);
}

}  // namespace

void require_resumable(const RunRequest& request) {
  if (request.resume && (request.out.empty() || request.overwrite))
    throw InputError("--resume continues the run in a folder. Give --out DIR, and no --overwrite.");
}

// Compiling does not count, so for a header only the length of a call can show a hang.
Setup set_up_run(const RunRequest& request, const RunHooks& hooks) {
  const RunWatch watch(request, hooks,
                       names_header(request.model) ? -infinity() : request.clock.seconds());
  ModelRequest model = request.model;
  model.needs_pointwise |= request.pointwise;
  Setup setup = set_up(model);
  add_labels(request, setup);
  return setup;
}

void require_pointwise(const Setup& setup) {
  if (!setup.model->has_pointwise()) refuse("--pointwise: {}.", setup.model->why_no_pointwise());
}

double seconds_of_set_up(const RunRequest& request, const Setup& setup) {
  return request.set_up_seconds.value_or(
      std::max(0.0, request.clock.seconds() - setup.model->compile_seconds()));
}

Run execute(const RunRequest& request, const Setup& declared, ThreadPool& pool,
            const RunHooks& hooks) {
  const RunWatch watch(request, hooks, seconds_of_set_up(request, declared));
  Settings settings = request.settings;
  settings.seed = seed_for(request);
  if (request.mode && request.start_from.empty())
    throw InputError("--mode picks a mode of an earlier run. Name that run with --start-from DIR.");
  if (request.pointwise) require_pointwise(declared);
  if (request.pointwise && request.out.empty() && !request.keeps_details)
    throw InputError("--pointwise saves a file. Give --out DIR.");
  require_resumable(request);
  const bool resumes = request.resume && CheckpointFiles(request.out).any();
  if (!request.start_from.empty() && !resumes)
    settings.start =
        starting_mode(load_run(request.start_from), request.mode.value_or(1), declared);
  // These refuse bad options before a folder is made.
  implied_sampler(settings);
  parse_initial_values(declared.target, settings);
  std::optional<Setup> centered = choose_centering(declared, settings, pool, {hooks.interrupt});
  if (centered) centered->labels = declared.labels;
  const Setup& setup = centered ? *centered : declared;
  Processor processor = choose_processor(setup, settings, request.device, pool, hooks.gpus);
  RunControl control = {{hooks.interrupt}, nullptr, request.keeps_details || !request.out.empty()};
  control.wants_draws = hooks.wants_draws || control.keeps_details;
  std::optional<RunDirectory> directory;
  std::optional<RunCheckpoints> checkpoints;
  std::optional<Checkpointer> in_memory;
  if (request.out.empty() && hooks.state != nullptr) {
    control.checkpointer = &in_memory.emplace(*hooks.state, infinity(), [&](const Record& stages) {
      *hooks.state = stages;
      return true;
    });
  }
  if (!request.out.empty()) {
    const ModelRequest& model = request.model;
    require_kept({model.data_file, model.covariance_file, model.systematics_file}, request.out);
    directory.emplace(request.out, request.overwrite || resumes);
    checkpoints.emplace(request, setup, processor.backend->name(), directory->checkpoints(),
                        resumes, settings, hooks.notice);
    control.checkpointer = &checkpoints->checkpointer();
  }

  Run run;
  try {
    run = run_with_fallback(setup, settings, request.device, processor, pool, hooks.progress,
                            control);
  } catch (const Interrupted&) {
    if (checkpoints) control.checkpointer->save();
    throw;
  } catch (const OutOfTime&) {
    if (checkpoints) control.checkpointer->save();
    throw;
  } catch (...) {
    if (checkpoints) checkpoints->abandon();
    throw;
  }
  if (checkpoints) std::ranges::copy(checkpoints->notes(), std::back_inserter(run.result.notes));
  if (centered) run.result.notes.push_back(note_on_centering(declared, setup));
  run.centered = centered;
  if (!processor.note.empty()) run.result.notes.push_back(processor.note);
  if (processor.gpu) run.traffic = processor.gpu->traffic();
  run.total_seconds += request.clock.seconds();
  if (hooks.finished) hooks.finished(run);
  if (control.checkpointer != nullptr) control.checkpointer->save();
  if (!directory) return run;
  checkpoints.reset();  // Frees its copy of the draws.
  if (!request.checkpoints_only)
    save_run(*directory, setup, run, request.pointwise, pool, control.interrupt);
  return run;
}

}  // namespace tercet
