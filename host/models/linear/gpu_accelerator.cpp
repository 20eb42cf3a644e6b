#include "host/models/linear/gpu_accelerator.hpp"

#include <algorithm>
#include <mutex>

#include "cuda/gpu.hpp"
#include "host/base/buffer.hpp"
#include "host/models/linear/gpu_check.hpp"
#include "kernels/gibbs/gram.hpp"

namespace tercet::linear {
namespace {

// Far below a display's watchdog, and no delay to Ctrl-C.
constexpr double seconds_per_launch = 0.05;

// How much work, at so many seconds a piece, one launch may do.
i64 fitting_a_launch(double seconds_each, i64 most) {
  return static_cast<i64>(std::clamp<double>(seconds_per_launch / seconds_each, 1, most));
}

void upload_packed(ConstBlock from, Buffer<double>& to) {
  to.reset(from.rows * from.columns);
  const std::size_t bytes = sizeof(double) * from.rows;
  to.device().copy(Direction::upload, {to.data(), from.values, bytes, std::size_t(from.columns),
                                       bytes, sizeof(double) * from.stride});
}

void download_packed(const Buffer<double>& from, Block to) {
  const std::size_t bytes = sizeof(double) * to.rows;
  from.device().copy(Direction::download, {to.values, from.data(), bytes, std::size_t(to.columns),
                                           sizeof(double) * to.stride, bytes});
}

class GpuProducts final : public Products {
 public:
  GpuProducts(Gpu& gpu, ConstBlock x) : gpu_(gpu), rows_(x.rows), columns_(x.columns), x_(gpu) {
    upload_packed(x, x_);
  }

  void times(ConstBlock b, Block product) const override { multiply_by(false, b, product); }
  void transposed_times(ConstBlock b, Block product) const override {
    multiply_by(true, b, product);
  }

  // A sum over strips of columns, each short enough for one launch and small beside x.
  void gram(std::span<const double> roots, Block lower) const override {
    const auto turn = take_turn();
    constexpr i64 most_strip_values = 1 << 24;
    const i64 depth = fitting_a_launch(gpu_.card().seconds_per_call(2.0 * rows_ * rows_, 0),
                                       std::min(columns_, 1 + most_strip_values / rows_));
    const Buffer<double> weights(gpu_, roots);
    Buffer<double> scaled(gpu_, rows_ * depth);
    Buffer<double> sum(gpu_, rows_ * rows_);
    Buffer<double> part(gpu_, depth < columns_ ? sum.size() : 0);
    for (i64 first = 0; first < columns_; first += depth) {
      const i64 count = std::min(depth, columns_ - first);
      gpu_.enqueue(rows_ * count, ScaleColumns{x_.data() + first * rows_, weights.data() + first,
                                               rows_, scaled.data()});
      gpu_.multiply({rows_, rows_, count, {scaled.data(), rows_}, {scaled.data(), rows_, true}},
                    first == 0 ? sum.data() : part.data());
      if (first > 0) gpu_.enqueue(sum.size(), AddMatrix{part.data(), sum.data()});
    }
    download_packed(sum, lower);
  }

 private:
  // One thread uses a device at a time.
  std::unique_lock<std::mutex> take_turn() const {
    gpu_.attach_thread();
    return std::unique_lock(mutex_);
  }

  void multiply_by(bool transposed, ConstBlock b, Block product) const {
    const auto turn = take_turn();
    Buffer<double> right(gpu_);
    upload_packed(b, right);
    Buffer<double> result(gpu_, product.rows * product.columns);
    gpu_.multiply(
        {product.rows, b.columns, b.rows, {x_.data(), rows_, transposed}, {right.data(), b.rows}},
        result.data());
    download_packed(result, product);
  }

  Gpu& gpu_;
  i64 rows_;
  i64 columns_;
  Buffer<double> x_;
  mutable std::mutex mutex_;
};

// Half of a triangle's column is zeros, so a team is sized for the mean length.
int team_width(int coefficients) { return (coefficients + 1) / 2; }

class GpuSweeps final : public Sweeps {
 public:
  GpuSweeps(Gpu& gpu, const TallJob& job, Block states)
      : gpu_(gpu),
        job_(job),
        states_(states),
        order_(gpu, std::span(job.order, job.size)),
        memory_(gpu, states.rows * job.memory_size()) {
    for (Columns* columns : {&job_.x, &job_.directions, &job_.images}) {
      send(columns->values, i64{columns->rows} * job.size);
      send(columns->squared_norms, job.size);
    }
    send(job_.y, job.size);
    send(job_.means, job.size);
    job_.order = order_.data();
    Matrix by_chain(job.state_size(), states.rows);
    transpose(states, by_chain.all());
    gpu.copy(Direction::upload, {memory_.data(), by_chain.all().values, state_bytes(),
                                 std::size_t(states.rows), memory_bytes(), state_bytes()});
  }

  int draws_per_slice() const override {
    const double seconds = std::max(Card::serial_seconds(thread_operations()),
                                    static_cast<double>(states_.rows) * seconds_per_draw());
    return static_cast<int>(fitting_a_launch(seconds, 256));
  }

  void advance(u32 first, int draws, const Keep* keep) override {
    const i64 wave = fitting_a_launch(draws * seconds_per_draw(), states_.rows);
    for (i64 chain = 0; chain < states_.rows; chain += wave) {
      gpu_.enqueue(std::min(wave, states_.rows - chain),
                   AdvanceChains{job_, memory_.data(), static_cast<int>(chain), first, draws,
                                 keep != nullptr, keep != nullptr ? *keep : Keep{}},
                   team_width(job_.size));
    }
    gpu_.wait();  // So that limits and Ctrl-C see the work that is done, and not that queued.
  }

  void fetch_states() override {
    Matrix by_chain(job_.state_size(), states_.rows);
    gpu_.copy(Direction::download, {by_chain.all().values, memory_.data(), state_bytes(),
                                    std::size_t(states_.rows), state_bytes(), memory_bytes()});
    transpose(by_chain.all(), states_);
  }

 private:
  static void transpose(ConstBlock from, Block to) {
    for (i64 j = 0; j < from.columns; ++j) {
      for (i64 i = 0; i < from.rows; ++i) to(j, i) = from(i, j);
    }
  }

  void send(const double*& values, i64 count) {
    values = arrays_.emplace_back(gpu_, std::span(values, count)).data();
  }

  std::size_t state_bytes() const { return sizeof(double) * job_.state_size(); }
  std::size_t memory_bytes() const { return sizeof(double) * job_.memory_size(); }

  // Of one draw. Each thread of a team makes every random number.
  double thread_operations() const {
    const SweepCost cost(job_.size);
    return job_.sweeps_per_draw * (cost.vector / team_size_of(job_.size) + cost.scalar);
  }

  double seconds_per_draw() const {
    return gpu_.card().seconds_per_call(thread_operations() * team_size_of(job_.size), 0);
  }

  Gpu& gpu_;
  TallJob job_;
  Block states_;
  std::vector<Buffer<double>> arrays_;
  Buffer<int> order_;
  Buffer<double> memory_;
};

class GpuAccelerator final : public Accelerator {
 public:
  GpuAccelerator(Gpu& gpu, const Regression& model) : gpu_(gpu), model_(model) {}

  Device& device() const override { return gpu_; }

  std::unique_ptr<Products> products(ConstBlock x) const override {
    auto made = std::make_unique<GpuProducts>(gpu_, x);
    require_same_products(*made, x);
    return made;
  }

  std::unique_ptr<Sweeps> sweeps(const TallJob& job, Block states) const override {
    const auto make = [&](Block own) { return std::make_unique<GpuSweeps>(gpu_, job, own); };
    if (!std::exchange(has_checked_sweeps_, true))
      require_same_sweeps(make, gpu_, model_, job, states);
    return make(states);
  }

  double most_chains(const TallJob& job, double ess) const override {
    return std::min(ess / gpu_ess_per_chain,
                    2.0 * gpu_.card().threads_to_fill() / team_size_of(job.size));
  }

 private:
  Gpu& gpu_;
  const Regression& model_;
  mutable bool has_checked_sweeps_ = false;
};

}  // namespace

int team_size_of(int coefficients) { return team_size_for(team_width(coefficients)); }

std::unique_ptr<Accelerator> gpu_accelerator(Gpu& gpu, const Regression& model) {
  return std::make_unique<GpuAccelerator>(gpu, model);
}

}  // namespace tercet::linear
