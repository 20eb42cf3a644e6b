#pragma once

#include <memory>
#include <span>

#include "host/base/thread_pool.hpp"
#include "host/models/header/interface.hpp"

namespace tercet {

// The program's batch function. The layout's table and the pool must outlive it.
std::unique_ptr<BatchFunction> make_sharded_batch(const FastProgram& program,
                                                  const model::Layout& layout,
                                                  std::span<const Prior> priors, ThreadPool& pool);

}  // namespace tercet
