#include "host/app/run/crash_report.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

namespace tercet {
namespace {

struct Crash {
  int signal;
  std::string_view cause;
};

constexpr auto crashes = std::to_array<Crash>(
    {{SIGSEGV, "a segmentation fault. Check its indices, pointers, recursion and large arrays."},
     {SIGBUS, "a bus error. Check its indices and pointers."},
     {SIGFPE, "an arithmetic fault. Check it for a division of integers by zero."},
     {SIGILL, "an illegal instruction. Check it for undefined behaviour, such as no return."},
     {SIGTRAP, "a trap. Check it for undefined behaviour, such as no return."},
     {SIGABRT, "an abort. Check its assertions, and its use of memory."}});

// A handler may take the lock, since these signals come from the thread's own code, and the model's
// code never runs under it.
std::mutex reports_mutex;
std::vector<const CrashReport*> reports;
std::array<struct sigaction, crashes.size()> actions_before;

// Without stdio or allocation, either of which may be what crashed.
void say(std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) return;
  }
}

void restore_actions() {
  for (std::size_t k = 0; k < crashes.size(); ++k)
    sigaction(crashes[k].signal, &actions_before[k], nullptr);
}

}  // namespace

CrashReport::CrashReport(const Watch& watch, std::string subject)
    : watch_(watch), subject_(std::move(subject)) {
  [[maybe_unused]] static const int registered = std::atexit(report_exit);
  const std::lock_guard lock(reports_mutex);
  reports.push_back(this);
  if (reports.size() > 1) return;
  struct sigaction action {};
  action.sa_handler = report_signal;
  action.sa_flags = SA_ONSTACK;
  for (std::size_t k = 0; k < crashes.size(); ++k)
    sigaction(crashes[k].signal, &action, &actions_before[k]);
}

CrashReport::~CrashReport() {
  const std::lock_guard lock(reports_mutex);
  std::erase(reports, this);
  if (reports.empty()) restore_actions();
}

// A thread that the model started is under no watch.
const char* CrashReport::subject_of_thread() {
  for (const CrashReport* report : reports) {
    if (&report->watch_ == Watch::current()) return report->subject_.c_str();
  }
  return reports.size() == 1 ? reports[0]->subject_.c_str() : "the model";
}

// Threads often crash together. Only the first speaks, and the others wait until it has.
void CrashReport::report_signal(int signal) {
  static bool has_spoken = false;
  const std::lock_guard lock(reports_mutex);
  if (!std::exchange(has_spoken, true)) {
    say({"tercet: ", subject_of_thread(), " crashed with ",
         std::ranges::find(crashes, signal, &Crash::signal)->cause, "\n"});
  }
  restore_actions();
  std::raise(signal);
}

// Fortran's STOP, for one, would otherwise end the command with status 0 and no result.
void CrashReport::report_exit() {
  if (!WatchedCall::is_open()) return;
  const std::lock_guard lock(reports_mutex);
  if (reports.empty()) return;
  say({"tercet: ", subject_of_thread(), " called exit(). Return -inf where it has no value.\n"});
  std::_Exit(EXIT_FAILURE);
}

}  // namespace tercet
