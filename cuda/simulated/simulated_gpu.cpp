#include "cuda/simulated/simulated_gpu.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "cuda/kernels/lists.hpp"
#include "cuda/simulated/arena.hpp"
#include "cuda/simulated/fibers.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) \
  (static_cast<void>(memory), static_cast<void>(bytes))
#define ASAN_UNPOISON_MEMORY_REGION ASAN_POISON_MEMORY_REGION
#endif

namespace tercet {
namespace simulated {
namespace {

constexpr std::size_t guard_bytes = 256;
constexpr unsigned char unwritten = 0xff;  // NaN as a double, and -1 as an integer.

class SimulatedGpu final : public Gpu {
 public:
  explicit SimulatedGpu(SimulationOptions options) : options_(std::move(options)) {}

  ~SimulatedGpu() override {
    try {
      drain();  // For the checks of the buffers that were released last.
    } catch (const std::logic_error& error) {
      fail(error.what());
    }
    for (const auto& [memory, bytes] : obtained_) ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  }

  std::string_view name() const override { return "simulated"; }
  const Card& card() const override { return options_.card; }
  std::size_t free_bytes() const override { return card().memory_bytes - bytes_in_use_; }

  DlDevice dl_device() const override { return {DlDevice::cpu, 0}; }

  void* allocate(std::size_t bytes) override {
    auto* memory = static_cast<unsigned char*>(Gpu::allocate(bytes + guard_bytes));
    defer([=] {
      ASAN_UNPOISON_MEMORY_REGION(memory, bytes + guard_bytes);
      std::memset(memory, unwritten, bytes + guard_bytes);
      ASAN_POISON_MEMORY_REGION(memory + bytes, guard_bytes);
    });
    return memory;
  }

  void release(void* memory, std::size_t bytes) override {
    work_.emplace_back([=] {
      unsigned char* guard = static_cast<unsigned char*>(memory) + bytes;
      ASAN_UNPOISON_MEMORY_REGION(guard, guard_bytes);
      if (std::count(guard, guard + guard_bytes, unwritten) != guard_bytes)
        fail("a kernel wrote past the end of a buffer");
      ASAN_POISON_MEMORY_REGION(memory, bytes + guard_bytes);
    });
    Gpu::release(memory, bytes + guard_bytes);
  }

  void clear(void* memory, std::size_t bytes) override {
    require_own(memory);
    defer([=] { std::memset(memory, 0, bytes); });
  }

  void sort(const double* values, i64 count, double* sorted, u32* origins) override {
    if (count == 0) return;
    require_own(values, sorted, origins);
    defer([=] { host_device().sort(values, count, sorted, origins); });
  }

  KernelHandle load(const std::string& code, const char* name) override {
    void* library = dlopen(code.c_str(), RTLD_NOW | RTLD_LOCAL);
    const void* kernel = library != nullptr ? dlsym(library, name) : nullptr;
    if (kernel == nullptr) throw DeviceError(fmt::format("cannot load the model: {}", dlerror()));
    return kernel;
  }

 private:
  using Work = std::vector<std::function<void()>>;

  [[noreturn]] static void fail(std::string_view fault) {
    fmt::print(stderr, "tercet: on the simulated device, {}.\n", fault);
    std::abort();
  }

  template <class... Pointers>
  void require_own(Pointers... pointers) const {
    if (!(arena_.holds(pointers) && ...))
      throw std::logic_error("the device was given a pointer that is not into its memory");
  }

  void defer(std::function<void()> work) {
    constexpr std::size_t longest_queue = 1024;
    work_.push_back(std::move(work));
    if (!is_capturing_ && work_.size() >= longest_queue) drain();
  }

  void drain() {
    const Arena::Access access(arena_);
    for (const auto& work : std::exchange(work_, {})) work();
  }

  const KernelTable& kernels() const override { return simulated_kernels(); }

  void* obtain(std::size_t bytes) override {
    char* memory = bytes <= free_bytes() ? arena_.take(bytes) : nullptr;
    if (memory == nullptr) return nullptr;
    bytes_in_use_ += bytes;
    obtained_.emplace_back(memory, bytes);
    return memory;
  }

  void surrender(void* memory, std::size_t bytes) override {
    drain();
    Arena::discard(memory, bytes);
    bytes_in_use_ -= bytes;
  }

  void transfer(Direction direction, const Transfer& what) override {
    if (arena_.holds(what.to) != (direction != Direction::download) ||
        arena_.holds(what.from) != (direction != Direction::upload)) {
      throw std::logic_error("a copy does not go in the direction that it states");
    }
    if (what.rows > 1 && std::min(what.to_pitch, what.from_pitch) < what.bytes)
      throw std::logic_error("the rows of a copy overlap");
    work_.emplace_back([=] { host_device().copy(direction, what); });
    if (direction == Direction::download) drain();
    if (direction != Direction::upload) return;
    // The source may change once this returns.
    const auto* source = static_cast<const char*>(what.from);
    std::vector<char> staged(source, source + (what.rows - 1) * what.from_pitch + what.bytes);
    work_.back() = [what = what, staged = std::move(staged)]() mutable {
      what.from = staged.data();
      host_device().copy(Direction::upload, what);
    };
  }

  void synchronize() override { drain(); }

  void expose(const std::function<void()>& use) override {
    const Arena::Access access(arena_);
    use();
  }

  void multiply_large(const Product& product, double* result) override {
    require_own(product.left.values, product.right.values, result);
    const auto fits = [](const Multiplicand& of, i64 rows, i64 columns) {
      return of.stride >= (of.transposed ? columns : rows);
    };
    if (!fits(product.left, product.rows, product.depth) ||
        !fits(product.right, product.depth, product.columns)) {
      throw std::logic_error("a matrix has a stride that BLAS refuses");
    }
    defer([=] { host_device().multiply(product, result); });
  }

  std::size_t local_bytes(KernelHandle /*kernel*/) const override { return options_.local_bytes; }

  void refuse_host_pointers([[maybe_unused]] const std::vector<std::size_t>& words) const {
#ifdef TERCET_CLEARS_PADDING
    for (const std::size_t word : words) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only compared.
      if (!arena_.holds(reinterpret_cast<const void*>(word)) && is_mapped(word))
        throw std::logic_error("a kernel holds a pointer into the host's memory");
    }
#endif
  }

  void queue(KernelHandle kernel, KernelData data, const ThreadLayout& layout,
             int /*block*/) override {
    constexpr std::size_t most_argument_bytes = 4096;
    if (data.size > most_argument_bytes) throw std::logic_error("a kernel's data are too large");
    std::vector<std::size_t> words(data.size / sizeof(std::size_t) + 1);
    std::memcpy(words.data(), data.bytes, data.size);
    refuse_host_pointers(words);
    if (options_.launched != nullptr) {
      for (const auto& [type, entry] : kernels()) {
        if (entry.handle == kernel) options_.launched->insert(type);
      }
    }
    if (kernel == options_.broken) return;
    auto* function = reinterpret_cast<KernelFunction*>(const_cast<void*>(kernel));
    defer([this, function, layout, words = std::move(words)] {
      if (layout.gate == nullptr || *layout.gate != 0) run(function, words.data(), layout);
    });
  }

  void run(KernelFunction* function, const void* data, const ThreadLayout& layout) {
    const i64 count = layout.count;
    i64 stride = 1 + static_cast<i64>(order_() % std::min<i64>(count, 64));
    while (std::gcd(stride, count) != 1) ++stride;
    stride %= count;
    if (order_() % 2 == 0) stride = count - stride;
    i64 index = static_cast<i64>(order_() % count);
    for (i64 done = 0; done < count; ++done) {
      if (layout.team_size > 1 && index == count - 1) {
        fibers_.run(layout.team_size, [&] { function(data, index, {&fibers_, layout.team_size}); });
      } else {
        function(data, index, {nullptr, 1});
      }
      index += stride;
      if (index >= count) index -= count;
    }
  }

  std::function<void()> capture(const std::function<void()>& work) override {
    Work earlier = std::exchange(work_, {});
    const auto restore = [&] {
      is_capturing_ = false;
      return std::make_shared<const Work>(std::exchange(work_, std::move(earlier)));
    };
    is_capturing_ = true;
    try {
      work();
    } catch (...) {
      restore();
      throw;
    }
    return [this, recorded = restore()] {
      defer([recorded] {
        for (const auto& step : *recorded) step();
      });
    };
  }

  SimulationOptions options_;
  Arena arena_;
  std::vector<std::pair<void*, std::size_t>> obtained_;
  std::size_t bytes_in_use_ = 0;
  Work work_;
  bool is_capturing_ = false;
  Fibers fibers_;
  std::minstd_rand order_;
};

}  // namespace
}  // namespace simulated

Card simulated_card() { return {"simulated", 9, 0, 132, 2048, std::size_t{8} << 30, 3.3e13}; }

std::shared_ptr<Gpu> simulated_gpu(const SimulationOptions& options) {
  return std::make_shared<simulated::SimulatedGpu>(options);
}

const KernelTable& simulated_kernels() {
  static const KernelTable table = simulated::all_kernels();
  return table;
}

}  // namespace tercet
