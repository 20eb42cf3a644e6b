#include "host/base/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <mutex>
#include <string_view>
#include <system_error>

namespace tercet {
namespace {

// A file in memory. Unlike a pipe, it needs no reader while the child runs.
class Capture {
 public:
  Capture() : descriptor_(memfd_create("capture", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  std::string text() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    if (pread(descriptor_, text.data(), text.size(), 0) != std::ssize(text))
      throw std::system_error(errno, std::generic_category(), "reading a program's output");
    return text;
  }

 private:
  int descriptor_;
};

// While SIGCHLD is ignored, as a parent may have left it, the system discards exit statuses.
class KeepExitStatus {
 public:
  KeepExitStatus() {
    const std::lock_guard lock(mutex_);
    struct sigaction action = {};
    sigaction(SIGCHLD, nullptr, &action);
    if (users_++ == 0) was_ignored_ = action.sa_handler == SIG_IGN;
    if (was_ignored_) std::signal(SIGCHLD, SIG_DFL);
  }
  KeepExitStatus(const KeepExitStatus&) = delete;
  KeepExitStatus& operator=(const KeepExitStatus&) = delete;

  ~KeepExitStatus() {
    const std::lock_guard lock(mutex_);
    if (--users_ == 0 && was_ignored_) std::signal(SIGCHLD, SIG_IGN);
  }

 private:
  static inline std::mutex mutex_;
  static inline int users_ = 0;
  static inline bool was_ignored_ = false;
};

std::vector<std::string> environment_with(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view entry = *each;
    if (!changes.contains(std::string(entry.substr(0, entry.find('=')))))
      entries.emplace_back(entry);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + '=' + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

ProcessResult run_process(std::vector<std::string> command, const ProcessOptions& options) {
  std::vector<std::string> environment = environment_with(options.environment);
  const Capture output;
  const Capture errors;
  const KeepExitStatus keep;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (options.captures) {
    posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr,
                   null_terminated(command).data(), null_terminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {.start_error = error};
  int status = 0;
  while (waitpid(child, &status, 0) != child) {
    if (errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "waiting for " + command[0]);
  }
  return {0, WIFSIGNALED(status), status == 0, output.text(), errors.text()};
}

}  // namespace tercet
