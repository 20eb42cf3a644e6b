#include "host/base/thread_pool.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <latch>
#include <stdexcept>
#include <string>

namespace tercet {
namespace {

// Two threads write one number. The relaxed flag makes them take turns, without synchronising them.
[[maybe_unused]] void race_and_exit() {
  volatile int shared = 0;
  std::atomic<bool> written = false;
  std::thread other([&] {
    shared = 1;
    written.store(true, std::memory_order_relaxed);
  });
  while (!written.load(std::memory_order_relaxed)) std::this_thread::yield();
  shared = shared + 1;
  other.join();
  _exit(0);
}

TEST(ThreadSanitizer, FailsAProgramThatHasARace) {
#ifdef TERCET_HAS_TSAN
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(race_and_exit(), "ThreadSanitizer: data race");
#else
  GTEST_SKIP() << "the compiler lacks it, so races go unseen";
#endif
}

TEST(ThreadPool, RunsEachTaskOnceAndPublishesItsWrites) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    EXPECT_EQ(pool.size(), threads);
    for (int round = 0; round < 500; ++round) {
      const int count = round % 13;
      std::vector<int> runs(count);
      pool.for_each(count, [&](int i) { ++runs[i]; });
      ASSERT_EQ(runs, std::vector<int>(count, 1));
    }
  }
}

TEST(ThreadPool, WakesEverySleepingThread) {
  ThreadPool pool(4);
  for (int round = 0; round < 5; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    std::latch all_running(pool.size());
    pool.for_each(pool.size(), [&](int) { all_running.arrive_and_wait(); });
  }
}

TEST(ThreadPool, RethrowsTheErrorOfTheLowestTaskAndGoesOn) {
  ThreadPool pool(4);
  for (int round = 0; round < 100; ++round) {
    const int first_bad = round % 20;
    try {
      pool.for_each(40, [&](int i) {
        if (i == first_bad) std::this_thread::yield();
        if (i >= first_bad) throw std::runtime_error(std::to_string(i));
      });
      FAIL() << "nothing was thrown";
    } catch (const std::runtime_error& error) {
      ASSERT_EQ(error.what(), std::to_string(first_bad));
    }
    std::atomic<int> runs = 0;
    pool.for_each(9, [&](int) { ++runs; });
    ASSERT_EQ(runs, 9);
  }
}

TEST(ThreadPool, IdleThreadsSleep) {
  ThreadPool pool(4);
  pool.for_each(8, [](int) {});
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC / 20);
}

TEST(ThreadPool, StopsThreadsThatHaveBarelyStarted) {
  for (int round = 0; round < 50; ++round) ThreadPool pool(3);
}

}  // namespace
}  // namespace tercet
