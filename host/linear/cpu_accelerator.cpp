#include "host/linear/cpu_accelerator.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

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
                                    int draws, const DrawListener& listener) {
  constexpr int width = lanes_of<T>;
  const int count = std::min<int>(width, states.rows - first_chain);
  std::vector<T> memory(job.memory_size());
  auto* numbers = reinterpret_cast<double*>(memory.data());
  for (int i = 0; i < job.state_size(); ++i) {
    for (int k = 0; k < width; ++k)
      numbers[i * width + k] = states(first_chain + std::min(k, count - 1), i);
  }
  for (int draw = 0; draw < draws; ++draw) {
    job.advance(Strided<T>{memory.data()}, first_chain, first + draw);
    for (int k = 0; listener && k < count; ++k) listener(first_chain + k, draw, numbers + k, width);
  }
  copy({numbers, count, job.state_size(), width}, states.rows_from(first_chain, count));
}

class CpuAccelerator final : public Accelerator {
 public:
  explicit CpuAccelerator(ThreadPool& pool) : pool_(pool) {}

  std::unique_ptr<Products> products(ConstBlock x) const override {
    return std::make_unique<CpuProducts>(x);
  }

  void advance(const TallJob& job, Block states, u32 first, int draws,
               const DrawListener& listener) const override {
    constexpr int width = Lanes::size;
    pool_.for_each(static_cast<int>(states.rows + width - 1) / width, [&](int group) {
      advance_lanes<Lanes>(job, states, group * width, first, draws, listener);
    });
  }

  int full_width() const override { return 256; }

 private:
  ThreadPool& pool_;
};

void require_close(ConstBlock tested, ConstBlock trusted, bool only_lower = false) {
  for (i64 j = 0; j < trusted.columns; ++j) {
    const double size = std::sqrt(squared_norm(trusted.column(j)));
    for (i64 i = only_lower ? j : 0; i < trusted.rows; ++i) {
      if (std::abs(tested(i, j) - trusted(i, j)) <= 1e-6 * size) continue;
      throw std::runtime_error(
          "the cuda and cpu backends disagree about the linear model. Use --device cpu, and report "
          "this.");
    }
  }
}

class CheckedAccelerator final : public Accelerator {
 public:
  explicit CheckedAccelerator(std::unique_ptr<Accelerator> tested) : tested_(std::move(tested)) {}

  std::unique_ptr<Products> products(ConstBlock x) const override {
    std::unique_ptr<Products> tested = tested_->products(x);
    const CpuProducts trusted(x);
    Matrix wide(x.columns, 2);
    LaneRandom<double>(0, Purpose::gibbs, 0, 0).fill_normal(wide.all().values, 2 * x.columns);
    const auto compare = [&](i64 rows, i64 columns, bool only_lower, const auto& compute) {
      Matrix one(rows, columns);
      Matrix other(rows, columns);
      compute(*tested, one.all());
      compute(trusted, other.all());
      require_close(one.all(), other.all(), only_lower);
      return other;
    };
    const Matrix narrow = compare(
        x.rows, 2, false, [&](const Products& by, Block out) { by.times(wide.all(), out); });
    compare(x.columns, 2, false,
            [&](const Products& by, Block out) { by.transposed_times(narrow.all(), out); });
    compare(x.rows, x.rows, true,
            [&](const Products& by, Block out) { by.gram(wide.column(0), out); });
    return tested;
  }

  void advance(const TallJob& job, Block states, u32 first, int draws,
               const DrawListener& listener) const override {
    if (first == 0) {
      Matrix one(states.rows_from(0, std::min<i64>(states.rows, 8)));
      Matrix other = one;
      tested_->advance(job, one.all(), 0, 1, {});
      for (int chain = 0; chain < other.rows(); ++chain)
        advance_lanes<double>(job, other.all(), chain, 0, 1, {});
      require_close(one.all(), other.all());
    }
    tested_->advance(job, states, first, draws, listener);
  }

  int full_width() const override { return tested_->full_width(); }

 private:
  std::unique_ptr<Accelerator> tested_;
};

}  // namespace

std::unique_ptr<Accelerator> cpu_accelerator(ThreadPool& pool) {
  return std::make_unique<CpuAccelerator>(pool);
}

std::unique_ptr<Accelerator> checked_accelerator(std::unique_ptr<Accelerator> tested) {
  return std::make_unique<CheckedAccelerator>(std::move(tested));
}

}  // namespace tercet::linear
