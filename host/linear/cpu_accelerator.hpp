#pragma once

#include "host/cpu/thread_pool.hpp"
#include "host/linear/accelerator.hpp"

namespace tercet::linear {

std::unique_ptr<Accelerator> cpu_accelerator(ThreadPool& pool);

// The GPU's, which is checked against the CPU on each piece of work before it is trusted with it.
std::unique_ptr<Accelerator> checked_accelerator(std::unique_ptr<Accelerator> tested);

}  // namespace tercet::linear
