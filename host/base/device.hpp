// A processor with its own memory, on which the kernels of kernels/ run.
//
// Work is queued, and done in order. Only a download waits for it. A pointer into a device's memory
// means nothing on the host, and a kernel may hold no pointer into the host's.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <typeinfo>

#include "kernels/reductions/product.hpp"

namespace tercet {

// The device cannot do the work, or did it wrongly. Another device might.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Direction { upload, download, within };

// `rows` runs of `bytes` each. The pitches lead from one run to the next.
struct Transfer {
  void* to;
  const void* from;
  std::size_t bytes;
  std::size_t rows = 1;
  std::size_t to_pitch = 0;
  std::size_t from_pitch = 0;
};

// A kernel without its type. See kernels/team.hpp.
struct KernelData {
  const void* bytes;
  std::size_t size;
};

struct Launch {
  const std::type_info& type;  // A GPU finds its own code by it: see cuda/kernel_table.hpp.
  void (*on_host)(const void* kernel, i64 first, i64 end);
  KernelData kernel;
  i64 count;
  i64 width;
};

// Zeros in place of the padding let a simulated device tell a host pointer from leftovers.
template <class Kernel>
KernelData data_of(Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel>);
#if __has_builtin(__builtin_clear_padding) && !defined(__CUDACC__)
#define TERCET_CLEARS_PADDING
  __builtin_clear_padding(&kernel);
#endif
  return {&kernel, sizeof kernel};
}

// One thread uses a device at a time, apart from the tasks of share().
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string_view name() const = 0;
  // Whether its memory is the host's own.
  virtual bool is_host() const = 0;

  // Returns uninitialised memory, which callers should hold in a Buffer. Throws DeviceError if a
  // GPU is full.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) = 0;
  virtual void copy(Direction direction, const Transfer& transfer) = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;

  // Calls the kernel for each index below `count`. `width` is the number of elements that one index
  // works on, from which the device sizes its teams or tasks.
  template <class Kernel>
  void for_each(i64 count, Kernel kernel, i64 width = 1) {
    const auto on_host = [](const void* bytes, i64 first, i64 end) {
      const Kernel own = *static_cast<const Kernel*>(bytes);
      for (i64 index = first; index < end; ++index) call_kernel(own, index, SoloTeam{});
    };
    if (count > 0) launch({typeid(Kernel), on_host, data_of(kernel), count, width});
  }

  // Folds each of `rows` rows of `length` elements into results[row][term], in the device's memory.
  template <class Of>
  void reduce(i64 rows, i64 length, const Of& reduction, double* results) {
    if (length <= chunk_length)
      return for_each(rows, FoldChunks<Of>{reduction, length, 1, results}, length);
    const i64 chunks = (length + chunk_length - 1) / chunk_length;
    const std::size_t bytes = sizeof(double) * rows * Of::terms * chunks;
    const auto give_back = [&](double* memory) { release(memory, bytes); };
    const std::unique_ptr<double, decltype(give_back)> parts(static_cast<double*>(allocate(bytes)),
                                                             give_back);
    for_each(rows * chunks, FoldChunks<Of>{reduction, length, chunks, parts.get()}, chunk_length);
    reduce(rows * Of::terms, chunks, FoldValues<typename Of::Fold>{{}, parts.get(), chunks},
           results);
  }

  // By rising value and then by index, which `origins` gets. No value may be NaN.
  virtual void sort(const double* values, i64 count, double* sorted, u32* origins) = 0;

  // sums[i] = values[0] + ... + values[i], with the same bits on every run. Rounding may make
  // the sums of positive values fall by a last digit.
  virtual void cumulate(const double* values, i64 count, double* sums) = 0;

  // The result's columns lie one after another.
  virtual void multiply(const Product& product, double* result) = 0;

  // Calls task(i) for each i below `count`: on a CPU's threads, or for a GPU one after another.
  virtual void share(int count, const std::function<void(int)>& task) = 0;

 protected:
  virtual void launch(const Launch& launch) = 0;
};

// The calling thread alone. Any thread may use it, and it lives as long as the program.
Device& host_device();

}  // namespace tercet
