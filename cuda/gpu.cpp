#include "cuda/gpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "host/base/buffer.hpp"
#include "kernels/reductions/cumulate.hpp"

namespace tercet {
namespace {

// Four sizes in each doubling, so that spares fit later requests and waste under a quarter.
std::size_t rounded_size(std::size_t bytes) {
  const std::size_t unit = std::max<std::size_t>(512, std::bit_floor(bytes) / 4);
  return (bytes + unit - 1) / unit * unit;
}

// Sets a variable for the length of a scope.
template <class T>
class Setting {
 public:
  Setting(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  ~Setting() { variable_ = before_; }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

 private:
  T& variable_;
  T before_;
};

}  // namespace

// Each replay writes to the memory that the recorded work borrowed, so no buffer may take that.
class Gpu::RecordedGraph final : public Graph {
 public:
  explicit RecordedGraph(Gpu& gpu) : gpu_(gpu) {}
  ~RecordedGraph() override { gpu_.spares_.merge(spares_); }
  RecordedGraph(const RecordedGraph&) = delete;
  RecordedGraph& operator=(const RecordedGraph&) = delete;

  void record(const std::function<void()>& work) {
    const Setting recording(gpu_.graph_spares_, &spares_);
    replay_ = gpu_.capture(work);
  }

  void replay() override {
    ++gpu_.traffic_.launches;
    replay_();
  }

 private:
  Gpu& gpu_;
  Spares spares_;
  std::function<void()> replay_;
};

int team_size_for(i64 width) {
  return static_cast<int>(std::bit_ceil<u64>(std::clamp<i64>((width + 3) / 4, 1, warp_size)));
}

void* Gpu::allocate(std::size_t bytes) {
  bytes = rounded_size(bytes);
  for (Spares* spares : {graph_spares_, &spares_}) {
    if (spares != nullptr && spares->contains(bytes)) return spares->extract(bytes).mapped();
  }
  // Arrays that grow leave spares that nothing fits again, and others may need the card's memory.
  std::size_t unused = 0;
  for (const auto& [size, spare] : spares_) unused += size;
  if (unused > card().memory_bytes / 16 && !is_recording()) release_spares();
  void* memory = obtain(bytes);
  if (memory == nullptr && !is_recording()) {
    release_spares();
    memory = obtain(bytes);
  }
  if (memory != nullptr) return memory;
  throw DeviceError(fmt::format("the GPU is full: the run needs {} MiB more, and {} are free",
                                (bytes >> 20) + 1, free_bytes() >> 20));
}

void Gpu::release(void* memory, std::size_t bytes) {
  (is_recording() ? *graph_spares_ : spares_).emplace(rounded_size(bytes), memory);
}

void Gpu::release_spares() {
  for (const auto& [bytes, memory] : std::exchange(spares_, {})) surrender(memory, bytes);
}

void Gpu::copy(Direction direction, const Transfer& what) {
  const std::size_t bytes = what.bytes * what.rows;
  if (bytes == 0) return;
  if (is_recording() && direction != Direction::within)
    throw std::logic_error("a graph cannot copy to or from the host");
  if (direction == Direction::upload) traffic_.bytes_to_device += bytes;
  if (direction == Direction::download) {
    traffic_.bytes_to_host += bytes;
    ++traffic_.synchronizations;
  }
  transfer(direction, what);
}

void Gpu::wait() {
  if (is_recording()) throw std::logic_error("a graph cannot wait for the GPU");
  ++traffic_.synchronizations;
  synchronize();
}

void Gpu::lend(const std::function<void()>& use) {
  wait();
  expose(use);
  attach_thread();
}

void Gpu::copy_foreign(const void* from, std::size_t bytes, void* to) {
  transfer(dl_device().type == DlDevice::cpu ? Direction::upload : Direction::within,
           {to, from, bytes});
  wait();
}

void Gpu::cumulate(const double* values, i64 count, double* sums) {
  Buffer<double> totals(*this, (count + run_length - 1) / run_length);
  enqueue(totals.size(), CumulateRuns{values, count, sums, totals.data()});
  if (totals.size() <= 1) return;
  cumulate(totals.data(), totals.size(), totals.data());
  enqueue(count, AddEarlierRuns{totals.data(), sums});
}

void Gpu::multiply(const Product& product, double* result) {
  // Few entries, however deep, are a reduction. A small model then never loads cuBLAS.
  constexpr i64 most_reduced_entries = 1024;
  const i64 entries = product.rows * product.columns;
  if (entries > most_reduced_entries && product.depth > 0) return multiply_large(product, result);
  reduce(entries, product.depth, ProductEntries{{}, product}, result);
}

void Gpu::share(int count, const std::function<void(int)>& task) {
  for (int index = 0; index < count; ++index) task(index);
}

KernelHandle Gpu::try_find(const std::type_info& type) const {
  const auto found = kernels().find(type);
  return found != kernels().end() ? found->second.handle : nullptr;
}

KernelHandle Gpu::find(const std::type_info& type) const {
  if (const KernelHandle kernel = try_find(type)) return kernel;
  throw std::logic_error(fmt::format("no file of cuda/kernels/ lists the kernel {}", type.name()));
}

void Gpu::launch(const Launch& launch) {
  const KernelHandle kernel = find(launch.type);
  start(kernel, launch.kernel, launch.count,
        kernels().at(launch.type).takes_teams ? std::max(launch.width, least_width_) : 1);
}

void Gpu::start(KernelHandle kernel, KernelData data, i64 count, i64 width, int block) {
  if (count == 0) return;
  if (checked_kernels_.insert(kernel).second) require_stack_room(kernel);
  const int team_size = team_size_for(width);
  // Small blocks spread a small launch over more multiprocessors.
  if (block == 0)
    block = count * team_size < card().threads_to_fill() / 2 ? warp_size : largest_plain_block;
  if (!is_recording()) ++traffic_.launches;
  queue(kernel, data, {count, team_size, gate_}, block);
}

// The driver reserves the largest stack for every thread that the card can hold.
void Gpu::require_stack_room(KernelHandle kernel) {
  const std::size_t bytes = local_bytes(kernel);
  if (bytes <= stack_bytes_) return;
  const std::size_t more =
      (bytes - stack_bytes_) * card().multiprocessors * card().threads_per_multiprocessor;
  if (more > free_bytes() && !is_recording()) release_spares();
  if (bytes > most_local_bytes || more > free_bytes()) {
    checked_kernels_.erase(kernel);
    throw DeviceError(
        fmt::format("the GPU is too small: the model needs {} KiB for each thread, or {} MiB in "
                    "all, and {} are free",
                    bytes >> 10, more >> 20, free_bytes() >> 20));
  }
  stack_bytes_ = bytes;
}

std::unique_ptr<Graph> Gpu::record(const std::function<void()>& work) {
  auto graph = std::make_unique<RecordedGraph>(*this);
  graph->record(work);
  return graph;
}

void Gpu::with_wide_teams(const std::function<void()>& work) {
  const Setting widening(least_width_, i64{32});
  work();
}

void Gpu::gated(const int* gate, const std::function<void()>& work) {
  const Setting gating(gate_, gate);
  work();
}

}  // namespace tercet
