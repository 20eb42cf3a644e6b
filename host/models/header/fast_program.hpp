// A user's model as a kernel for the CPU.
#pragma once

#include <stdexcept>
#include <vector>

#include "host/cpu/model_batch.hpp"
#include "host/models/header/interface.hpp"
#include "kernels/model/recording.hpp"

namespace tercet::model {

// Finite differences serve a model that calls an outside library. NUTS stays exact with them.
enum class Differentiation { forward, reverse, finite_differences };

// 1 GiB on each thread, with eight lanes.
inline constexpr int most_tape_nodes = 5'000'000;

template <class Program, int capacity, Differentiation method, int linear>
struct HostKernel : KernelBase<Program, capacity, linear> {
  using Base = KernelBase<Program, capacity, linear>;
  using Base::latents, Base::team_size;

  const Shards* shards;

  int size() const { return latents; }

  template <class V>
  V log_like(const V* parameters) const {
    return sum_of_shards<Number<V, Untracked>>(parameters, nullptr);
  }

  template <class V>
  V log_like(const V* parameters, V* gradient) const {
    if constexpr (method == Differentiation::forward) {
      return sum_of_shards<typename Base::template Dual<V>>(parameters, gradient);
    } else if constexpr (method == Differentiation::reverse) {
      return sum_of_shards<Number<V, Reverse<V>>>(parameters, gradient);
    } else {
      std::vector<V> moved(parameters, parameters + latents);
      for (int k = 0; k < latents; ++k) {
        const V step = 1e-7 * fabs(parameters[k]) + 1e-14;
        moved[k] = parameters[k] + step;
        const V above = log_like(moved.data());
        moved[k] = parameters[k] - step;
        const V slope = (above - log_like(moved.data())) / (2 * step);
        gradient[k] = fabs(slope) < inf ? slope : 0;
        moved[k] = parameters[k];
      }
      return log_like(parameters);
    }
  }

  template <class V>
  void linear_system(const V* parameters, LinearSystem<V, linear>& system) const {
    this->collapse(parameters, cell_memory<Number<V, Untracked>>(), system);
  }

  // A tape that overflows is lengthened, and the model run again.
  template <class Real, class V = typename Real::Value>
  V shard(int rank, const V* parameters, V* gradient, int* nodes_needed = nullptr) const {
    thread_local std::vector<V> tape_memory;

    if constexpr (is_same<typename Real::Track, Reverse<V>>) {
      thread_local int nodes = 0;
      for (nodes = std::max(nodes, 2 * latents + 1024); nodes <= most_tape_nodes;) {
        grow(tape_memory, Tape<V>::bytes_for(nodes));
        Tape<V> tape(tape_memory.data(), nodes, latents);
        const V value = evaluate<Program, Real>(*this, {rank, team_size}, parameters, gradient,
                                                cell_memory<Real>(), &tape);
        if (nodes_needed != nullptr) *nodes_needed = tape.nodes_needed();
        if (!tape.overflowed()) return value;
        nodes = tape.nodes_needed();
      }
      nodes = 0;
      throw std::length_error(
          "the gradient overflows its tape of 5 million operations. Give observe() whole vectors, "
          "or a "
          "function of the row, which need almost no tape.");
    } else {
      return evaluate<Program, Real>(*this, {rank, team_size}, parameters, gradient,
                                     cell_memory<Real>(), nullptr);
    }
  }

 private:
  template <class V>
  static void grow(std::vector<V>& memory, i64 bytes) {
    if (memory.size() * sizeof(V) <= static_cast<u64>(bytes)) memory.resize(bytes / sizeof(V) + 1);
  }

  template <class Real>
  void* cell_memory() const {
    thread_local std::vector<typename Real::Value> memory;
    grow(memory, Replay<Real>::bytes_for(this->cells, this->stores));
    return memory.data();
  }

  template <class Real, class V = typename Real::Value>
  V sum_of_shards(const V* parameters, typename Real::Value* gradient) const {
    if (team_size == 1) return shard<Real>(0, parameters, gradient);
    const auto run = [](const void* kernel, int rank, const double* point, double* answer) {
      V* const parts = reinterpret_cast<V*>(answer);
      parts[0] = static_cast<const HostKernel*>(kernel)->template shard<Real>(
          rank, reinterpret_cast<const V*>(point), parts + 1);
    };
    const int slopes = is_tracked<Real> ? latents : 0;
    const ShardedCall call = {run, this, latents * lanes_of<V>, (1 + slopes) * lanes_of<V>};
    const V* const sum =
        reinterpret_cast<const V*>(shards->sum(call, reinterpret_cast<const double*>(parameters)));
    for (int k = 0; k < slopes; ++k) gradient[k] = sum[1 + k];
    return sum[0];
  }
};

// Flat, so that the compiler sees that the observations are not needed, and drops them.
template <class Program>
TERCET_FLATTEN void fill_outputs(const Layout& layout, const double* latents, void* cells,
                                 double* outputs) {
  record_outputs<Program>(layout, latents, cells, outputs, 1, nullptr);
}

template <class Program, int capacity, class V, Differentiation method, int linear = 0>
constexpr FastProgram fast_program() {
  using Kernel = HostKernel<Program, capacity, method, linear>;
  return {capacity,
          [](const Layout& layout, const Prior* priors, const Shards* shards) -> BatchFunction* {
            return new ModelBatch<Kernel, V>(Kernel{{layout}, shards},
                                             {priors, priors + layout.latents});
          },
          [](const Layout& layout, const double* latents) {
            int nodes = 0;
            if constexpr (method == Differentiation::reverse) {
              std::vector<V> values(latents, latents + layout.latents);
              std::vector<V> gradient(layout.latents);
              Kernel{{layout}, nullptr}.template shard<Number<V, Reverse<V>>>(
                  0, values.data(), gradient.data(), &nodes);
            }
            return nodes;
          },
          fill_outputs<Program>};
}

}  // namespace tercet::model
