#include "host/app/cli/standard_output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace tercet {
namespace {

int output_error = 0;

void flush_output() {
  if (std::fflush(stdout) != 0) output_error = errno;
}

}  // namespace

// open() takes the lowest free descriptor. Writing to one that is read-only fails.
void hold_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void print_answer(const std::function<void()>& print) {
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  try {
    print();
  } catch (const std::system_error& error) {
    if (std::ferror(stdout) == 0) throw;
    output_error = error.code().value();
  }
  flush_output();
  std::signal(SIGPIPE, before);
}

void require_printed() {
  flush_output();
  if (std::ferror(stdout) == 0) return;
  throw std::runtime_error(fmt::format("could not write to standard output{}{}.",
                                       output_error != 0 ? ": " : "",
                                       output_error != 0 ? std::strerror(output_error) : ""));
}

}  // namespace tercet
