// Runs the real program while the test goes on.
#pragma once

#include <fmt/core.h>
#include <spawn.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "tests/app/cli/program.hpp"

namespace tercet {

class Background : public Program {
 protected:
  // `setting` is a command for the shell that then becomes the program.
  pid_t start(const std::string& arguments, const std::string& setting = ":") const {
    const std::string command = fmt::format("cd '{}' && {} && exec '{}' {} >.out 2>.err",
                                            folder.string(), setting, TERCET_PROGRAM, arguments);
    // Whatever started the tests may have ignored SIGINT.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    const char* words[] = {"sh", "-c", command.c_str(), nullptr};
    pid_t child = 0;
    if (posix_spawnp(&child, "sh", nullptr, &attributes, const_cast<char**>(words), environ) != 0)
      throw std::runtime_error("could not start a shell");
    return child;
  }

  static int wait_for(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }

  // Says whether the file came before the program ended.
  bool await_file(pid_t child, const std::string& name) const {
    for (siginfo_t ended = {}; ended.si_pid == 0 && !std::filesystem::exists(folder / name);) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    return std::filesystem::exists(folder / name);
  }
};

}  // namespace tercet
