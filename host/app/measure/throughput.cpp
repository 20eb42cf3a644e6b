#include "host/app/measure/throughput.hpp"

#include <algorithm>

#include "host/app/run/set_up.hpp"
#include "host/cpu/built_in.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/inference/processor.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {

double seconds_per_call(Backend& backend, const AnyJob& job) {
  constexpr double least_round_seconds = 0.003;
  constexpr double enough_seconds = 0.1;
  const Stopwatch total;
  double best = infinity();
  int calls = 1;
  for (int rounds = 0; rounds < 2 || (rounds < 5 && total.seconds() < enough_seconds);) {
    const Stopwatch round;
    for (int call = 0; call < calls; ++call) backend.run(job);
    const double seconds = round.seconds();
    if (seconds < least_round_seconds) {
      calls *= 2;
    } else {
      best = std::min(best, seconds / calls);
      ++rounds;
    }
  }
  return best;
}

namespace {

ThroughputCurve measure_curve(const Target& target, const std::string& path, Backend& backend,
                              bool with_gradient, const std::vector<int>& batch_sizes) {
  Evaluations at(target, with_gradient ? Space::unconstrained : Space::natural, batch_sizes.back());
  for (int k = 0; k < at.count; ++k) at.draw_from_prior(target, k, Random(0, Purpose::start, k, 0));
  ThroughputCurve curve = {path, with_gradient, {}, 0};
  EvaluationJob lent(at, backend.device());
  for (const int size : batch_sizes) {
    at.count = size;
    curve.per_second.push_back(size / seconds_per_call(backend, lent.job()));
  }
  curve.overhead_seconds = 1 / curve.per_second.front() - 1 / std::ranges::max(curve.per_second);
  return curve;
}

}  // namespace

Throughput measure_throughput(const std::string& model, int largest_batch, DeviceChoice device,
                              ThreadPool& pool, const Progress& progress) {
  const Setup setup = set_up({model});
  ThreadPool one_thread(1);
  std::vector<std::pair<std::string, std::unique_ptr<Backend>>> paths;
  paths.emplace_back("scalar", make_cpu_backend(make_batch_function(prepare(setup), setup.priors(),
                                                                    Arithmetic::scalar),
                                                one_thread));
  paths.emplace_back("simd", make_backend(setup, DeviceChoice::cpu, one_thread));
  paths.emplace_back("threads", make_backend(setup, DeviceChoice::cpu, pool));
  if (device != DeviceChoice::cpu) paths.emplace_back("gpu", make_backend(setup, device, pool));

  Throughput throughput = {model, {}, {}};
  for (i64 size = 1; size <= largest_batch; size *= 10)
    throughput.batch_sizes.push_back(static_cast<int>(size));
  for (const bool with_gradient : {false, true}) {
    for (const auto& [path, backend] : paths) {
      if (progress) progress(model, 0.5 * throughput.curves.size() / paths.size());
      throughput.curves.push_back(
          measure_curve(setup.target, path, *backend, with_gradient, throughput.batch_sizes));
    }
  }
  return throughput;
}

}  // namespace tercet
