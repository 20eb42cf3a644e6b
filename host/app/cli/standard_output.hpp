#pragma once

#include <functional>

namespace tercet {

// If the shell closed it, a file that is opened later would take its place and receive the result.
void hold_standard_streams();

// Prints and flushes. A failure waits for require_printed(), so that the work is still saved.
void print_answer(const std::function<void()>& print);

// Throws if any write to standard output has failed.
void require_printed();

}  // namespace tercet
