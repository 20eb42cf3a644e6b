#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace tercet {

// The cores that this process may use.
int available_threads();

// The caller works too, and waits only for tasks that a helper has begun. So a short loop never
// waits for a thread to wake, and a busy machine does not stall it.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int size() const { return static_cast<int>(helpers_.size()) + 1; }

  // Calls task(i) for each i below count. If tasks throw, rethrows that of the lowest i.
  // A call from one of several tasks runs on that task's thread alone.
  void for_each(int count, const std::function<void(int)>& task);

 private:
  void serve();
  void run_tasks(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable work_posted_;
  std::condition_variable work_done_;
  const std::function<void(int)>* task_ = nullptr;
  int count_ = 0;
  // Changed under the lock; atomic so that a waiter can poll briefly before it sleeps.
  std::atomic<int> unclaimed_ = 0;
  std::atomic<int> running_ = 0;
  bool stopping_ = false;
  std::exception_ptr error_;
  int error_index_ = 0;
  std::vector<std::thread> helpers_;
};

}  // namespace tercet
