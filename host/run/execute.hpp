// Carries out a request: chooses the device, samples and saves. Every interface comes through here.
#pragma once

#include <atomic>
#include <functional>

#include "host/run/request.hpp"
#include "host/run/run.hpp"

namespace tercet {

struct RunHooks {
  Progress progress = {};
  // Called before saving, so that a failure to save does not lose the answer.
  std::function<void(const Run&)> finished = {};
  // Another thread, or a signal handler, sets it to stop the run.
  const std::atomic<bool>* interrupt = nullptr;
};

Run execute(const RunRequest& request, const Setup& setup, ThreadPool& pool, const RunHooks& hooks);

}  // namespace tercet
