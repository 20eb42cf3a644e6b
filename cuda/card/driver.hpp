// What the files that call CUDA share.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <memory>
#include <type_traits>

#include "cuda/kernel_table.hpp"
#include "kernels/reductions/product.hpp"

namespace tercet::card {

// Throws DeviceError, which names the action.
void check(cudaError_t status, const char* action);

// Destroys a handle of CUDA's with the given function.
template <auto destroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const {
    destroy(handle);
  }
};

template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

// Every list of cuda/kernels/, and the fused kernels.
const KernelTable& card_kernels();
void add_fused_models(KernelTable& table);

// By CUB. It asks once for its work space.
using WorkSpace = std::function<void*(std::size_t bytes)>;
void sort(const double* values, i64 count, double* sorted, u32* origins, const WorkSpace& work,
          cudaStream_t stream);

}  // namespace tercet::card
