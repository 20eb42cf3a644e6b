// Spreads independent tasks over threads and ranks. Whoever is free takes the next.
#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <string>

#include "host/app/ranks/ranks.hpp"
#include "host/base/thread_pool.hpp"

namespace tercet {

struct Sharing {
  int threads = 1;  // Of this rank. Its tasks divide them.
  // Runs on any thread of any rank. An exception ends all the work, and is thrown again.
  // It should stop once `abandoned` is set.
  std::function<std::string(std::size_t task, ThreadPool& pool, const std::atomic<bool>& abandoned)>
      perform;
  // Runs on the first rank, in the calling thread.
  std::function<void(std::size_t task, const std::string& outcome)> collect;
  // Asked on every rank, at least ten times a second. It may throw.
  std::function<void()> watch;
};

// All ranks call it. Only the first one's tasks count.
void share_out(std::span<const std::size_t> tasks, const Ranks& ranks, const Sharing& sharing);

}  // namespace tercet
