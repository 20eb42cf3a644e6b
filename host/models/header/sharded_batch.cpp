// Large data are read from memory once for a whole batch: each shard of the rows serves all of the
// points while it lies in the cache.
//
// The model asks for one set of lanes at a time. So a batch goes through it twice: first to note
// its calls, and then to collect their answers.
#include "host/models/header/sharded_batch.hpp"

#include <algorithm>
#include <memory_resource>
#include <vector>

namespace tercet {
namespace {

class NotedCalls {
 public:
  bool are_any() const { return !calls_.empty(); }

  const double* sum(const ShardedCall& call, const double* parameters) {
    if (are_answered_) return calls_[collected_++].answer;
    double* const kept = zeros(call.parameters_size);
    std::copy_n(parameters, call.parameters_size, kept);
    return calls_.emplace_back(Noted{call, kept, zeros(call.answer_size)}).answer;
  }

  // The shards are added in a fixed order, so that the sums do not depend on the threads.
  void answer(int shards, ThreadPool& pool) {
    are_answered_ = true;
    std::vector<double*> parts;
    for (int shard = 0; shard < shards; ++shard) {
      for (const Noted& each : calls_) parts.push_back(zeros(each.call.answer_size));
    }
    pool.for_each(shards, [&](int shard) {
      for (auto part = parts.begin() + shard * std::ssize(calls_); const Noted& each : calls_)
        each.call.run(each.call.kernel, shard, each.parameters, *part++);
    });
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const Noted& each = calls_[k % calls_.size()];
      for (int i = 0; i < each.call.answer_size; ++i) each.answer[i] += parts[k][i];
    }
  }

 private:
  struct Noted {
    ShardedCall call;
    const double* parameters;
    double* answer;
  };

  double* zeros(int count) {
    constexpr std::size_t widest_lanes = 64;
    auto* const values =
        static_cast<double*>(arena_.allocate(count * sizeof(double), widest_lanes));
    std::fill_n(values, count, 0.0);
    return values;
  }

  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Noted> calls_;
  std::size_t collected_ = 0;
  bool are_answered_ = false;
};

class ShardedBatch final : public BatchFunction, private Shards {
 public:
  ShardedBatch(const FastProgram& program, const model::Layout& layout,
               std::span<const Prior> priors, ThreadPool& pool)
      : pool_(pool),
        shards_(layout.team_size),
        inner_(program.make_batch(layout, priors.data(), this)) {}

  int lanes() const override { return inner_->lanes(); }
  int shards() const override { return shards_; }
  int extra_count(Space space, int dim) const override { return inner_->extra_count(space, dim); }

  void evaluate(Space space, const PointBatch& batch) const override {
    NotedCalls calls;
    current = &calls;
    inner_->evaluate(space, batch);
    if (!calls.are_any()) return;
    calls.answer(shards_, pool_);
    inner_->evaluate(space, batch);
  }

 private:
  const double* sum(const ShardedCall& call, const double* parameters) const override {
    return current->sum(call, parameters);
  }

  static inline thread_local NotedCalls* current = nullptr;

  ThreadPool& pool_;
  int shards_;
  std::unique_ptr<BatchFunction> inner_;
};

}  // namespace

std::unique_ptr<BatchFunction> make_sharded_batch(const FastProgram& program,
                                                  const model::Layout& layout,
                                                  std::span<const Prior> priors, ThreadPool& pool) {
  return std::make_unique<ShardedBatch>(program, layout, priors, pool);
}

}  // namespace tercet
