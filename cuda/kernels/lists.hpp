// What the lists in this folder share. See cuda/kernel_table.hpp.
#pragma once

#include "cuda/kernel_table.hpp"
#include "kernels/reductions/reduce.hpp"

#ifdef __CUDACC__
#include "cuda/card/run_kernel.cuh"
#define TERCET_GPU_KIND card
#else
#include "cuda/simulated/run_kernel.hpp"
#define TERCET_GPU_KIND simulated
#endif

namespace tercet::TERCET_GPU_KIND {

// Kernels, or reductions.
template <class... Kernels>
void add_kernels(KernelTable& table) {
  const auto add = [&]<class Kernel>(Kernel* /*type*/) {
    table[typeid(Kernel)] = {reinterpret_cast<KernelHandle>(run_kernel<Kernel>),
                             TeamKernel<Kernel>};
  };
  const auto add_either = [&]<class Kernel>(Kernel* type) {
    if constexpr (requires { typename Kernel::Fold; }) {
      add(static_cast<FoldChunks<Kernel>*>(nullptr));
    } else {
      add(type);
    }
  };
  (add_either(static_cast<Kernels*>(nullptr)), ...);
}

void add_built_in_models(KernelTable& table);
void add_functions(KernelTable& table);
void add_linear(KernelTable& table);
void add_samplers(KernelTable& table);
void add_statistics(KernelTable& table);
void add_steps(KernelTable& table);

inline KernelTable all_kernels() {
  KernelTable table;
  for (const auto add :
       {add_built_in_models, add_functions, add_linear, add_samplers, add_statistics, add_steps})
    add(table);
  return table;
}

}  // namespace tercet::TERCET_GPU_KIND
