// Arrays in a device's memory. They move between it and the host only by the calls here.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "host/base/device.hpp"

namespace tercet {

template <class T>
void upload(Device& device, std::span<const T> from, T* to) {
  if (!from.empty()) device.copy(Direction::upload, {to, from.data(), from.size_bytes()});
}

// Waits for the device.
template <class T>
void download(Device& device, const T* from, std::span<T> to) {
  if (!to.empty()) device.copy(Direction::download, {to.data(), from, to.size_bytes()});
}

template <class T>
std::vector<T> download(Device& device, const T* from, i64 count) {
  std::vector<T> values(count);
  download(device, from, std::span(values));
  return values;
}

// The device must outlive it.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  // The values start uninitialised.
  explicit Buffer(Device& device, i64 size = 0) : device_(&device) { reset(size); }
  Buffer(Device& device, std::span<const T> values) : device_(&device) { assign(values); }

  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) device_->release(data_, capacity_ * sizeof(T));
  }

  Device& device() const { return *device_; }
  i64 size() const { return size_; }
  T* data() { return data_; }
  const T* data() const { return data_; }

  // Loses the values. The address stays unless the size is a new record.
  void reset(i64 size) {
    size_ = 0;
    resize(size);
  }

  // Keeps the first values.
  void resize(i64 size) {
    reserve(size);
    size_ = size;
  }

  void reserve(i64 capacity) {
    if (capacity <= capacity_) return;
    Buffer larger(*device_);
    if (size_ == 0) *this = Buffer(*device_);
    larger.data_ = static_cast<T*>(device_->allocate(capacity * sizeof(T)));
    larger.capacity_ = capacity;
    larger.size_ = size_;
    if (size_ > 0) device_->copy(Direction::within, {larger.data_, data_, size_ * sizeof(T)});
    swap(larger);
  }

  // All bytes become zero.
  void clear() {
    if (size_ > 0) device_->clear(data_, size_ * sizeof(T));
  }

  void assign(std::span<const T> values) {
    reset(std::ssize(values));
    upload(*device_, values, data_);
  }

  std::vector<T> download() const { return tercet::download(*device_, data(), size_); }

  T read(i64 index) const {
    T value;
    tercet::download(*device_, data() + index, std::span(&value, 1));
    return value;
  }

  // Moves the values to another device. Between two that share the host's memory nothing is copied.
  Buffer moved_to(Device& device) && {
    if (&device == device_ || (device.is_host() && device_->is_host())) {
      device_ = &device;
      return std::move(*this);
    }
    if (device_->is_host()) return Buffer(device, std::span<const T>(data_, size_));
    Buffer on_host(host_device(), size_);
    tercet::download<T>(*device_, data_, std::span(on_host.data_, size_));
    return std::move(on_host).moved_to(device);
  }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  Device* device_ = &host_device();
  T* data_ = nullptr;
  i64 size_ = 0;
  i64 capacity_ = 0;
};

// Lends an array of the host to a device's kernels. A CPU works on the array itself.
template <class T>
class Mirror {
 public:
  enum Contents { sent, blank };

  Mirror(Device& device, std::span<T> values, Contents contents = sent)
      : values_(values), copy_(device, device.is_host() ? 0 : std::ssize(values)) {
    if (contents == sent && !device.is_host()) copy_.assign(values);
  }

  T* data() { return copy_.device().is_host() ? values_.data() : copy_.data(); }

  // Brings back what kernels have written.
  void fetch() {
    if (!copy_.device().is_host()) download<T>(copy_.device(), copy_.data(), values_);
  }

 private:
  std::span<T> values_;
  Buffer<std::remove_const_t<T>> copy_;
};

// Device::reduce, with the results brought to the host.
template <class Of>
std::vector<double> reduce(Device& device, i64 rows, i64 length, const Of& reduction) {
  std::vector<double> results(rows * Of::terms);
  Mirror<double> mirror(device, results, Mirror<double>::blank);
  device.reduce(rows, length, reduction, mirror.data());
  mirror.fetch();
  return results;
}

}  // namespace tercet
