#pragma once

#include <string>

#include "host/base/signal_stack.hpp"
#include "host/base/watch.hpp"

namespace tercet {

// While it lives, a crash or a call of exit() says on standard error which model was running. The
// signal then takes its earlier course. Threads may each have one, for a watch of their own.
class CrashReport {
 public:
  // `subject` is such as "the model line.hpp".
  CrashReport(const Watch& watch, std::string subject);
  ~CrashReport();
  CrashReport(const CrashReport&) = delete;
  CrashReport& operator=(const CrashReport&) = delete;

 private:
  static const char* subject_of_thread();
  static void report_signal(int signal);
  static void report_exit();

  const Watch& watch_;
  std::string subject_;
  SignalStack stack_;
};

}  // namespace tercet
