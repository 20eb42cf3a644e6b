#include "host/cpu/cpu_device.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "host/base/large_vector.hpp"
#include "host/cpu/bucket_sort.hpp"

namespace tercet {

Device& host_device() {
  static auto* const device = new CpuDevice(nullptr);  // Static buffers may outlive any other.
  return *device;
}

void* CpuDevice::allocate(std::size_t bytes) {
  void* memory = ::operator new(bytes);
  prefer_huge_pages(memory, bytes);
  return memory;
}

void CpuDevice::release(void* memory, std::size_t /*bytes*/) { ::operator delete(memory); }

void CpuDevice::copy(Direction /*direction*/, const Transfer& transfer) {
  for (std::size_t row = 0; row < transfer.rows; ++row) {
    std::memcpy(static_cast<char*>(transfer.to) + row * transfer.to_pitch,
                static_cast<const char*>(transfer.from) + row * transfer.from_pitch,
                transfer.bytes);
  }
}

void CpuDevice::clear(void* memory, std::size_t bytes) { std::memset(memory, 0, bytes); }

void CpuDevice::launch(const Launch& launch) {
  constexpr i64 elements_per_task = 1 << 15;  // Enough to repay waking a thread.
  const i64 per_task = std::max<i64>(1, elements_per_task / std::max<i64>(launch.width, 1));
  if (pool_ == nullptr || launch.count <= per_task)
    return launch.on_host(launch.kernel.bytes, 0, launch.count);
  pool_->for_each(static_cast<int>((launch.count + per_task - 1) / per_task), [&](int task) {
    launch.on_host(launch.kernel.bytes, task * per_task,
                   std::min(launch.count, (task + 1) * per_task));
  });
}

void CpuDevice::share(int count, const std::function<void(int)>& task) {
  if (pool_ != nullptr) return pool_->for_each(count, task);
  for (int index = 0; index < count; ++index) task(index);
}

void CpuDevice::sort(const double* values, i64 count, double* sorted, u32* origins) {
  if (std::count_if(values, values + count, [](double x) { return std::isfinite(x); }) == count)
    return bucket_sort(*this, {values, values + count}, sorted, origins);
  std::iota(origins, origins + count, 0);
  std::stable_sort(origins, origins + count, [&](u32 a, u32 b) { return values[a] < values[b]; });
  std::transform(origins, origins + count, sorted, [&](u32 origin) { return values[origin]; });
}

void CpuDevice::cumulate(const double* values, i64 count, double* sums) {
  std::partial_sum(values, values + count, sums);
}

void CpuDevice::multiply(const Product& product, double* result) {
  const auto with_view = [](const Multiplicand& of, i64 rows, i64 columns, const auto& use) {
    const Eigen::OuterStride<> stride(of.stride);
    if (!of.transposed) return use(Eigen::MatrixXd::Map(of.values, rows, columns, stride));
    use(Eigen::MatrixXd::Map(of.values, columns, rows, stride).transpose());
  };
  with_view(product.left, product.rows, product.depth, [&](const auto& left) {
    with_view(product.right, product.depth, product.columns, [&](const auto& right) {
      Eigen::MatrixXd::Map(result, product.rows, product.columns).noalias() = left * right;
    });
  });
}

}  // namespace tercet
