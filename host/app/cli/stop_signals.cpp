#include "host/app/cli/stop_signals.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "host/base/second_signal.hpp"

namespace tercet {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<int> stop_signal = SIGINT;

SecondSignal second_signal;

void request_stop(int signal) {
  second_signal.note(signal);
  stop_signal = signal;
  stop_requested = true;
}

// A job that a shell started in the background ignores SIGINT, and must go on doing so.
void catch_signal(int signal, struct sigaction& before) {
  struct sigaction action {};
  action.sa_handler = request_stop;
  action.sa_flags = SA_RESTART;
  sigaction(signal, nullptr, &before);
  if (before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
}

}  // namespace

StopSignals::StopSignals() {
  stop_requested = false;
  second_signal.reset();
  catch_signal(SIGINT, before_interrupt_);
  catch_signal(SIGTERM, before_terminate_);
}

StopSignals::~StopSignals() {
  sigaction(SIGINT, &before_interrupt_, nullptr);
  sigaction(SIGTERM, &before_terminate_, nullptr);
}

const std::atomic<bool>* StopSignals::flag() { return &stop_requested; }

void StopSignals::pass_on(std::string_view message) {
  fmt::print(stderr, "tercet: {}\n", message);
  std::fflush(stdout);
  end_by_signal(stop_signal);
}

}  // namespace tercet
