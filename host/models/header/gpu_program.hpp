// The kernels of a user's model for a GPU: which it has, and their sources.
//
// A source holds as few of the data's sizes as it can, so that data sets share cached kernels.
#pragma once

#include <span>
#include <vector>

#include "host/models/header/compiler.hpp"
#include "host/models/header/declaration.hpp"

namespace tercet {

enum class GpuKernel { value, gradient, collapsed, outputs, fused_hmc };

inline constexpr GpuKernel all_gpu_kernels[] = {GpuKernel::value, GpuKernel::gradient,
                                                GpuKernel::collapsed, GpuKernel::outputs,
                                                GpuKernel::fused_hmc};

class GpuProgram {
 public:
  // A straight model makes the same calls at every point. `tape_nodes` are those of one gradient.
  // The compiler and the declaration must outlive it.
  GpuProgram(const ModelCompiler& compiler, const Declaration& declared,
             std::span<const Prior> priors, bool is_straight, int tape_nodes);

  const ModelCompiler& compiler() const { return compiler_; }
  const Declaration& declaration() const { return declared_; }
  std::span<const Prior> priors() const { return priors_; }
  std::span<const LargeProduct> products() const;

  // A lower bound on the stack of a thread that computes the gradient.
  i64 local_bytes() const;

  bool has(GpuKernel kernel) const;
  KernelSource source(GpuKernel kernel) const;

 private:
  std::string fixed_shape() const;

  const ModelCompiler& compiler_;
  const Declaration& declared_;
  std::vector<Prior> priors_;
  bool is_straight_;
  i64 tape_nodes_;
};

}  // namespace tercet
