#include "host/app/data_sets/share_out.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

namespace tercet {
namespace {

using std::chrono::milliseconds;

struct Outcome {
  std::size_t task;
  std::string text;
};

// The threads of one rank.
class Crew {
 public:
  Crew(int workers, const Sharing& sharing) {
    for (int k = 0; k < workers; ++k) {
      threads_.emplace_back([this, &sharing, k, workers](const std::stop_token& stop) {
        ThreadPool pool((sharing.threads + k) / workers);
        work(sharing, pool, stop);
      });
    }
  }

  ~Crew() { abandoned_ = true; }

  void add(std::span<const std::size_t> tasks) {
    const std::lock_guard lock(mutex_);
    waiting_.insert(waiting_.end(), tasks.begin(), tasks.end());
    added_.notify_all();
  }

  // Takes back a task that no thread has begun.
  std::optional<std::size_t> take() {
    const std::lock_guard lock(mutex_);
    return pop();
  }

  // What has finished, after a wait of at most `patience`. Throws what a task threw, but only once
  // the outcomes before it have been returned.
  std::vector<Outcome> outcomes(milliseconds patience) {
    std::unique_lock lock(mutex_);
    finished_.wait_for(lock, patience, [&] { return !outcomes_.empty() || failure_; });
    if (outcomes_.empty() && failure_) std::rethrow_exception(failure_);
    return std::exchange(outcomes_, {});
  }

 private:
  std::optional<std::size_t> pop() {
    if (waiting_.empty()) return std::nullopt;
    const std::size_t task = waiting_.front();
    waiting_.pop_front();
    return task;
  }

  void work(const Sharing& sharing, ThreadPool& pool, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !abandoned_ && !failure_) {
      const std::size_t task = *pop();
      lock.unlock();
      try {
        std::string text = sharing.perform(task, pool, abandoned_);
        lock.lock();
        outcomes_.push_back({task, std::move(text)});
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        failure_ = std::current_exception();
      }
      finished_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::condition_variable finished_;
  std::deque<std::size_t> waiting_;
  std::vector<Outcome> outcomes_;
  std::exception_ptr failure_;
  std::atomic<bool> abandoned_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

// Another rank sends an outcome as "TASK TEXT", or nothing at first. The reply to each message is
// the next task, or nothing if none is left. After its last reply it says `goodbye`.
constexpr std::string_view goodbye = ".";
constexpr milliseconds between_polls(2);

void lead(std::span<const std::size_t> tasks, const Ranks& ranks, const Sharing& sharing,
          Crew& crew) {
  crew.add(tasks);
  std::size_t open = tasks.size();
  for (int others = ranks.size() - 1; open > 0 || others > 0; sharing.watch()) {
    for (const Outcome& outcome : crew.outcomes(others > 0 ? between_polls : milliseconds(100))) {
      sharing.collect(outcome.task, outcome.text);
      --open;
    }
    while (const auto message = ranks.try_receive(any_rank)) {
      const std::string& bytes = message->bytes;
      if (bytes == goodbye) {
        --others;
        continue;
      }
      const auto next = crew.take();
      ranks.send(message->sender, next ? std::to_string(*next) : "");
      if (bytes.empty()) continue;
      sharing.collect(std::stoull(bytes), bytes.substr(bytes.find(' ') + 1));
      --open;
    }
  }
}

void follow(int in_hand, const Ranks& ranks, const Sharing& sharing, Crew& crew) {
  for (int k = 0; k < in_hand; ++k) ranks.send(0, "");
  for (; in_hand > 0; sharing.watch()) {
    for (const Outcome& outcome : crew.outcomes(between_polls))
      ranks.send(0, std::to_string(outcome.task) + ' ' + outcome.text);
    while (const auto reply = ranks.try_receive(0)) {
      if (reply->bytes.empty()) {
        --in_hand;
      } else {
        crew.add(std::array<std::size_t, 1>{std::stoull(reply->bytes)});
      }
    }
  }
  ranks.send(0, goodbye);
}

}  // namespace

void share_out(std::span<const std::size_t> tasks, const Ranks& ranks, const Sharing& sharing) {
  const std::size_t count = std::stoull(ranks.broadcast(std::to_string(tasks.size())));
  const std::size_t per_rank = (count + ranks.size() - 1) / ranks.size();
  const auto workers = static_cast<int>(std::clamp<std::size_t>(per_rank, 1, sharing.threads));
  Crew crew(workers, sharing);
  if (ranks.is_first()) return lead(tasks, ranks, sharing, crew);
  // Spare tasks hide the wait for a reply, but with few tasks they would leave other ranks idle.
  const auto spares = static_cast<int>(std::min<std::size_t>(per_rank / workers / 32, 4));
  follow(workers * (1 + spares), ranks, sharing, crew);
}

}  // namespace tercet
