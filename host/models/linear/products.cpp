#include "host/models/linear/products.hpp"

#include "cuda/gpu.hpp"
#include "host/models/linear/gpu_check.hpp"
#include "kernels/gibbs/gram.hpp"

namespace tercet::linear {
namespace {

Buffer<double> upload_packed(Device& device, ConstBlock from) {
  Buffer<double> to(device, from.rows * from.columns);
  const std::size_t bytes = sizeof(double) * from.rows;
  device.copy(Direction::upload, {to.data(), from.values, bytes, std::size_t(from.columns), bytes,
                                  sizeof(double) * from.stride});
  return to;
}

void download_packed(const Buffer<double>& from, Block to) {
  const std::size_t bytes = sizeof(double) * to.rows;
  from.device().copy(Direction::download, {to.values, from.data(), bytes, std::size_t(to.columns),
                                           sizeof(double) * to.stride, bytes});
}

}  // namespace

Products::Products(ConstBlock x, Device& device, Gpu* gpu) : x_(x), device_(device), gpu_(gpu) {
  if (device.is_host()) return;
  sent_ = upload_packed(device, x);
  require_same_products(*this, x);
}

// One thread uses a GPU at a time.
std::unique_lock<std::mutex> Products::take_turn() const {
  if (gpu_ != nullptr) gpu_->attach_thread();
  return std::unique_lock(mutex_);
}

// The host has faster routines than Device::multiply for a few vectors and for a symmetric result.
void Products::multiply_by(bool transposed, ConstBlock b, Block product) const {
  if (device_.is_host()) return (transposed ? multiply_transposed : multiply)(x_, b, product);
  const auto turn = take_turn();
  const Buffer<double> right = upload_packed(device_, b);
  Buffer<double> result(device_, product.rows * product.columns);
  device_.multiply({product.rows,
                    b.columns,
                    b.rows,
                    {sent_.data(), x_.rows, transposed},
                    {right.data(), b.rows}},
                   result.data());
  download_packed(result, product);
}

// A device sums over strips of columns, each short enough for one launch and small beside x.
void Products::gram(std::span<const double> roots, Block lower) const {
  if (device_.is_host()) return weighted_gram(x_, roots, lower);
  const auto turn = take_turn();
  constexpr i64 most_strip_values = 1 << 24;
  const i64 rows = x_.rows;
  i64 depth = std::min(x_.columns, 1 + most_strip_values / rows);
  if (gpu_ != nullptr)
    depth = fitting_a_launch(gpu_->card().seconds_per_call(2.0 * rows * rows, 0), depth);
  const Buffer<double> weights(device_, roots);
  Buffer<double> scaled(device_, rows * depth);
  Buffer<double> sum(device_, rows * rows);
  Buffer<double> part(device_, depth < x_.columns ? sum.size() : 0);
  for (i64 first = 0; first < x_.columns; first += depth) {
    const i64 count = std::min(depth, x_.columns - first);
    device_.for_each(rows * count, ScaleColumns{sent_.data() + first * rows, weights.data() + first,
                                                rows, scaled.data()});
    device_.multiply({rows, rows, count, {scaled.data(), rows}, {scaled.data(), rows, true}},
                     first == 0 ? sum.data() : part.data());
    if (first > 0) device_.for_each(sum.size(), AddMatrix{part.data(), sum.data()});
  }
  download_packed(sum, lower);
}

}  // namespace tercet::linear
