#pragma once

#include "host/base/thread_pool.hpp"
#include "host/models/linear/accelerator.hpp"

namespace tercet::linear {

std::unique_ptr<Accelerator> cpu_accelerator(ThreadPool& pool);

// One chain at a time, with the random numbers that it has on a GPU.
void advance_without_lanes(const TallJob& job, Block states, u32 first, int draws,
                           const Keep* keep);

}  // namespace tercet::linear
