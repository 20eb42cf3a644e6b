// What automatic gradients cost, in SIMD lanes on one thread, with the priors' transforms.
#include <fmt/core.h>

#include <cstdio>

#include "examples/logistic.hpp"
#include "host/app/measure/throughput.hpp"
#include "host/app/run/set_up.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/inference/processor.hpp"
#include "host/models/header/setup.hpp"
#include "problems/built_in_model.hpp"
#include "tercet/sample.hpp"

namespace tercet {
namespace {

double nanoseconds(const Target& target, Backend& backend, Space space) {
  Evaluations at(target, space, 64);
  for (int k = 0; k < at.count; ++k) at.draw_from_prior(target, k, Random(0, Purpose::start, k, 0));
  EvaluationJob lent(at, backend.device());
  return 1e9 * seconds_per_call(backend, lent.job()) / at.count;
}

// The three problems as a user would write them, with no derivatives of their own. They read the
// tables of the built-in ones.
TERCET_MODEL(AutomaticLcdm, m) {
  const Real values[] = {m.parameter("Om", Uniform(0.05, 0.6)), -1,
                         m.parameter("H0", Uniform(55, 85)), 0};
  m.add(distance_fit<false>(m).template log_like<false, Real>(values, nullptr));
}

TERCET_MODEL(AutomaticWcdm, m) {
  const Real values[] = {m.parameter("Om", Uniform(0.05, 0.6)),
                         m.parameter("w", Uniform(-2.5, -0.3)), 70, 0};
  m.add(distance_fit<true>(m).template log_like<false, Real>(values, nullptr));
}

TERCET_MODEL(AutomaticSinusoid, m) {
  const Real f = m.parameter("f", Uniform(0.05, 3));
  m.coefficient("a", Uniform(-5, 5));
  m.coefficient("b", Uniform(-5, 5));
  const double level = m.number("level");
  const Column t = m.column("t");
  const Column variance = m.column("variance");
  m.observe_linear(m.column("y") + level, [&](int i) {
    return Terms(variance[i], sin(2 * pi * t[i] * f), cos(2 * pi * t[i] * f));
  });
}

template <class Program, int size, int linear = 0>
void compare_with_hand(const std::string& name, ThreadPool& pool) {
  const Setup setup = set_up({name});
  const Problem& problem = *std::ranges::find(built_in_problems(), name, &Problem::name);
  std::map<std::string, DataArray> data;
  for (const auto& [key, array] :
       problem.inputs(*setup.model->fitted_data(), setup.priors()).arrays)
    data[key] = {array.values, 1, array.columns};
  const Setup twin =
      set_up({name}, std::make_shared<UserModel>(
                         scalar_program<Program>(),
                         fast_program<Program, size, Lanes, Differentiation::forward, linear>(),
                         *data_in_memory(data)));
  const auto automatic = make_backend(twin, DeviceChoice::cpu, pool);
  const auto by_hand = make_backend(setup, DeviceChoice::cpu, pool);
  const double hand = nanoseconds(setup.target, *by_hand, Space::unconstrained);
  const double forward = nanoseconds(twin.target, *automatic, Space::unconstrained);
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
  const auto backend = make_backend(setup, DeviceChoice::cpu, pool);
  const double value = nanoseconds(setup.target, *backend, Space::natural);
  const double gradient = nanoseconds(setup.target, *backend, Space::unconstrained);
  fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} |\n", name, value, gradient, gradient / value);
}

void print_tables() {
  ThreadPool pool(1);
  fmt::print("| Problem | By hand, ns | Automatic, ns | Ratio |\n|---|---|---|---|\n");
  compare_with_hand<AutomaticLcdm, 2>("lcdm", pool);
  compare_with_hand<AutomaticWcdm, 2>("wcdm", pool);
  compare_with_hand<AutomaticSinusoid, 3, 2>("sinusoid", pool);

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
