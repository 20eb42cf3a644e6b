#include "host/base/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "host/base/control_groups.hpp"
#include "host/base/signal_stack.hpp"
#include "host/base/watch.hpp"

namespace tercet {
namespace {

thread_local bool in_task = false;

// Polls for about as long as a sleep and a wake-up would take, and then sleeps.
template <class Poll, class Ready>
void await(std::unique_lock<std::mutex>& lock, std::condition_variable& signal, const Poll& poll,
           const Ready& ready) {
  if (ready()) return;
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
  while (!(poll() && lock.try_lock()) && std::chrono::steady_clock::now() < deadline) {
  }
  if (!lock.owns_lock()) lock.lock();
  signal.wait(lock, ready);
}

int allowed_cores() {
#ifdef __linux__
  // A batch system grants fewer cores than the machine has.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace

// Threads beyond a quota only make the system pause all of them. A part of a core counts as one.
int available_threads() {
  static const double quota =
      control_group_cores("/proc/self/cgroup", "/sys/fs/cgroup", infinity());
  return static_cast<int>(std::min<double>(allowed_cores(), std::ceil(quota)));
}

ThreadPool::ThreadPool(int threads) {
  for (int i = 1; i < threads; ++i) helpers_.emplace_back([this] { serve(); });
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_posted_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::for_each(int count, const std::function<void(int)>& task) {
  if (count == 1 || in_task) {
    for (int index = 0; index < count; ++index) task(index);
    return;
  }
  const std::function<void(int)> covered = [&task, watch = Watch::current()](int index) {
    const Watch::Cover cover(watch);
    task(index);
  };
  std::unique_lock lock(mutex_);
  task_ = &covered;
  count_ = count;
  unclaimed_ = count;
  for (int woken = 1; woken < std::min(count, size()); ++woken) work_posted_.notify_one();
  run_tasks(lock);
  const auto done = [this] { return running_ == 0; };
  await(lock, work_done_, done, done);
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void ThreadPool::serve() {
  const SignalStack stack;
  std::unique_lock lock(mutex_);
  const auto posted = [this] { return unclaimed_ > 0; };
  while (!stopping_) {
    await(lock, work_posted_, posted, [&] { return posted() || stopping_; });
    run_tasks(lock);
  }
}

void ThreadPool::run_tasks(std::unique_lock<std::mutex>& lock) {
  while (unclaimed_ > 0) {
    const int index = count_ - unclaimed_--;
    ++running_;
    lock.unlock();
    std::exception_ptr error;
    in_task = true;
    try {
      (*task_)(index);
    } catch (...) {
      error = std::current_exception();
    }
    in_task = false;
    lock.lock();
    if (error && (!error_ || index < error_index_)) {
      error_ = error;
      error_index_ = index;
      unclaimed_ = 0;
    }
    if (--running_ == 0) work_done_.notify_one();
  }
}

}  // namespace tercet
