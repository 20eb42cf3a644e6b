#include "host/models/linear/cpu_accelerator.hpp"

#include <algorithm>

#include "host/cpu/model_batch.hpp"

namespace tercet::linear {
namespace {

class CpuProducts final : public Products {
 public:
  explicit CpuProducts(ConstBlock x) : x_(x) {}

  void times(ConstBlock b, Block product) const override { multiply(x_, b, product); }
  void transposed_times(ConstBlock b, Block product) const override {
    multiply_transposed(x_, b, product);
  }
  void gram(std::span<const double> roots, Block lower) const override {
    weighted_gram(x_, roots, lower);
  }

 private:
  ConstBlock x_;
};

// Spare lanes repeat the last chain's state.
template <class T>
[[gnu::flatten]] void advance_lanes(const TallJob& job, Block states, int first_chain, u32 first,
                                    int draws, const Keep* keep) {
  constexpr int width = lanes_of<T>;
  const int count = std::min<int>(width, states.rows - first_chain);
  std::vector<T> memory(job.memory_size());
  std::vector<double> room(job.size);
  auto* numbers = reinterpret_cast<double*>(memory.data());
  for (int i = 0; i < job.state_size(); ++i) {
    for (int k = 0; k < width; ++k)
      numbers[i * width + k] = states(first_chain + std::min(k, count - 1), i);
  }
  for (int draw = 0; draw < draws; ++draw) {
    job.advance(memory.data(), first_chain, first + draw);
    for (int k = 0; keep != nullptr && k < count; ++k)
      job.hand_over(*keep, first_chain + k, draw, numbers + k, width, room.data());
  }
  copy({numbers, count, job.state_size(), width}, states.rows_from(first_chain, count));
}

class CpuSweeps final : public Sweeps {
 public:
  CpuSweeps(const TallJob& job, Block states, ThreadPool& pool)
      : job_(job), states_(states), pool_(pool) {}

  int draws_per_slice() const override {
    return std::clamp(4'000'000 / (job_.size * job_.size * job_.sweeps_per_draw), 1, 256);
  }

  void advance(u32 first, int draws, const Keep* keep) override {
    constexpr int width = Lanes::size;
    pool_.for_each(static_cast<int>(states_.rows + width - 1) / width, [&](int group) {
      advance_lanes<Lanes>(job_, states_, group * width, first, draws, keep);
    });
  }

  void fetch_states() override {}

 private:
  TallJob job_;
  Block states_;
  ThreadPool& pool_;
};

class CpuAccelerator final : public Accelerator {
 public:
  explicit CpuAccelerator(ThreadPool& pool) : pool_(pool) {}

  Device& device() const override { return host_device(); }

  std::unique_ptr<Products> products(ConstBlock x) const override {
    return std::make_unique<CpuProducts>(x);
  }

  std::unique_ptr<Sweeps> sweeps(const TallJob& job, Block states) const override {
    return std::make_unique<CpuSweeps>(job, states, pool_);
  }

  double most_chains(const TallJob& /*job*/, double ess) const override {
    return std::min(ess / 1000, 256.0);
  }

 private:
  ThreadPool& pool_;
};

}  // namespace

std::unique_ptr<Accelerator> cpu_accelerator(ThreadPool& pool) {
  return std::make_unique<CpuAccelerator>(pool);
}

void advance_without_lanes(const TallJob& job, Block states, u32 first, int draws,
                           const Keep* keep) {
  for (int chain = 0; chain < states.rows; ++chain)
    advance_lanes<double>(job, states, chain, first, draws, keep);
}

}  // namespace tercet::linear
