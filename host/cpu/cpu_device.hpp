#pragma once

#include "host/base/device.hpp"
#include "host/base/thread_pool.hpp"

namespace tercet {

// Its work is done before each call returns. It is thread-safe.
class CpuDevice final : public Device {
 public:
  // Without a pool, the caller's thread does everything. The pool must outlive it.
  explicit CpuDevice(ThreadPool* pool) : pool_(pool) {}

  std::string_view name() const override { return "cpu"; }
  bool is_host() const override { return true; }

  void* allocate(std::size_t bytes) override;
  void release(void* memory, std::size_t bytes) override;
  void copy(Direction direction, const Transfer& transfer) override;
  void clear(void* memory, std::size_t bytes) override;

  void sort(const double* values, i64 count, double* sorted, u32* origins) override;
  void cumulate(const double* values, i64 count, double* sums) override;
  void multiply(const Product& product, double* result) override;
  void share(int count, const std::function<void(int)>& task) override;

 private:
  void launch(const Launch& launch) override;

  ThreadPool* pool_;
};

}  // namespace tercet
