#pragma once

#include <memory>

#include "host/base/backend.hpp"
#include "host/base/thread_pool.hpp"
#include "host/cpu/batch_function.hpp"

namespace tercet {

// Threads pack the points that workers name into SIMD lanes. The pool must outlive the backend.
std::unique_ptr<Backend> make_cpu_backend(std::unique_ptr<BatchFunction> function,
                                          ThreadPool& pool);

// The caller's thread runs all workers in step, and their points go out as one batch.
std::unique_ptr<Backend> make_batch_backend(std::unique_ptr<BatchFunction> function);

}  // namespace tercet
