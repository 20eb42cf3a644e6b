// Carries out a request: chooses the device, samples and saves. Every interface comes through here.
#pragma once

#include <atomic>
#include <functional>

#include "host/app/run/request.hpp"
#include "host/inference/run.hpp"

namespace tercet {

struct Record;

struct RunHooks {
  Progress progress = {};
  // Called before saving, so that a failure to save does not lose the answer.
  std::function<void(const Run&)> finished = {};
  // Another thread, or a signal handler, sets it to stop the run, which then throws Interrupted.
  const std::atomic<bool>* interrupt = nullptr;
  // Told of a damaged checkpoint, or of one that could not be written.
  std::function<void(const std::string&)> notice = {};
  // Without `out`, the run goes on from this state and leaves its own there, to be extended.
  Record* state = nullptr;
  GpuSource gpus = {};
  // Without this, `out` or `keeps_details`, a GPU hands over only a sample of its draws.
  bool wants_draws = false;
  // Called from another thread, with a message, if a header's model hangs past the limit on time or
  // the interrupt. Only the end of the process can stop it.
  std::function<void(const std::string&)> hung = {};
};

// Throws InputError if it has `resume`, but no folder to keep.
void require_resumable(const RunRequest& request);

// Throws InputError, with the reason, unless it has each observation's log likelihood.
void require_pointwise(const Setup& setup);

// As set_up(request.model), but it adds the labels, and heeds the limit on time and the hooks'
// `interrupt` and `hung`.
Setup set_up_run(const RunRequest& request, const RunHooks& hooks);

// What the set-up that has just ended took of the limit on time.
double seconds_of_set_up(const RunRequest& request, const Setup& setup);

// With `out`, a run that throws leaves a checkpoint, unless it failed at its very start.
Run execute(const RunRequest& request, const Setup& declared, ThreadPool& pool,
            const RunHooks& hooks);

}  // namespace tercet
