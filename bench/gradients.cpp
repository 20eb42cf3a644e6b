// What automatic gradients cost, in SIMD lanes on one thread, with the priors' transforms.
#include <fmt/core.h>

#include <cstdio>

#include "examples/logistic.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/measure/throughput.hpp"
#include "host/run/device.hpp"
#include "tercet/sample.hpp"

namespace tercet {
namespace {

double nanoseconds(const Target& target, Backend& backend, Space space) {
  Evaluations at(target, space, 64, backend.memory());
  for (int k = 0; k < at.count; ++k) at.draw_from_prior(target, k, Random(0, Purpose::start, k, 0));
  return 1e9 * seconds_per_call(backend, at.job()) / at.count;
}

// A built-in kernel, with its hand-derived gradient replaced by forward mode on its value. The
// first `free` parameters are the free ones.
template <class Kernel, int free>
struct Automatic : Kernel {
  template <class V>
  V log_like(const V* parameters) const {
    return Kernel::log_like(parameters);
  }

  template <class V>
  V log_like(const V* parameters, V* gradient) const {
    using Dual = Number<V, Forward<V, free>>;
    Dual duals[Kernel::max_size];
    for (int i = 0; i < Kernel::max_size; ++i) duals[i].value = parameters[i];
    for (int i = 0; i < free; ++i) duals[i].track.tangents[i] = V(1.0);
    const Dual result = Kernel::log_like(duals);
    std::copy_n(result.track.tangents, free, gradient);
    return result.value;
  }
};

template <class Kernel, int free>
void compare_with_hand(const std::string& name, ThreadPool& pool) {
  const Setup setup = set_up({name});
  using Model = Automatic<Kernel, free>;
  const auto automatic = make_cpu_backend(
      std::make_unique<ModelBatch<Model>>(Model{std::get<Kernel>(setup.prepared.model)},
                                          setup.prepared.table, setup.priors()),
      pool);
  const auto by_hand = make_backend(setup, Device::cpu, pool);
  require_agreement(setup.target, *automatic, *by_hand);
  const double hand = nanoseconds(setup.target, *by_hand, Space::unconstrained);
  const double forward = nanoseconds(setup.target, *automatic, Space::unconstrained);
  fmt::print("| `{}` | {:.0f} | {:.0f} | {:.2f} |\n", name, hand, forward, forward / hand);
}

TERCET_MODEL(Hierarchical, m) {
  Column y = m.column("y");
  Real mu = m.parameter("mu", Normal(0, 1));
  Real tau = m.parameter("tau", HalfNormal(1));
  m.observe(y, Normal(m.parameters("theta", y.size(), Normal(mu, tau)), 1));
}

TERCET_MODEL(RandomWalkLoop, m) {
  Column y = m.column("y");
  auto steps = m.parameters("step", y.size(), Normal(0, 1));
  Real level = 0;
  for (int t = 0; t < y.size(); ++t) {
    level = 0.9 * level + steps[t];
    m.observe(y[t], Normal(level, 1));
  }
}

template <class Program>
void compare_with_value(const std::string& name, const std::map<std::string, DataArray>& data,
                        ThreadPool& pool) {
  const Setup setup = set_up(
      {name},
      std::make_shared<UserModel>(scalar_program<Program>(),
                                  fast_program<Program, 1002, Lanes, Differentiation::reverse>(),
                                  *data_in_memory(data)));
  const auto backend = make_backend(setup, Device::cpu, pool);
  const double value = nanoseconds(setup.target, *backend, Space::natural);
  const double gradient = nanoseconds(setup.target, *backend, Space::unconstrained);
  fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} |\n", name, value, gradient, gradient / value);
}

void print_tables() {
  ThreadPool pool(1);
  fmt::print("| Problem | By hand, ns | Automatic, ns | Ratio |\n|---|---|---|---|\n");
  compare_with_hand<LcdmModel, 2>("lcdm", pool);
  compare_with_hand<WcdmModel, 2>("wcdm", pool);
  compare_with_hand<PlainSinusoidModel, 3>("sinusoid", pool);

  constexpr int size = 1000;
  std::map<std::string, DataArray> data = {{"X", {std::vector<double>(size * size), 2, size}},
                                           {"y", {std::vector<double>(size)}}};
  Random(1, Purpose::start, 0, 0).fill_normal(data["X"].values.data(), size * size);
  for (int k = 0; k < size; ++k) data["y"].values[k] = k % 2;
  fmt::print("\n| 1,000 parameters | Value, ns | With gradient, ns | Ratio |\n|---|---|---|---|\n");
  compare_with_value<Hierarchical>("Hierarchical normal, vector densities", data, pool);
  compare_with_value<Logistic>("Logistic regression, matrix product", data, pool);
  compare_with_value<RandomWalkLoop>("Autoregression, scalar loop", data, pool);
}

}  // namespace
}  // namespace tercet

int main() {
  try {
    tercet::print_tables();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gradients: %s\n", error.what());
    return 1;
  }
}
