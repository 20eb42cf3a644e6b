// Evaluations per second against batch size, through the same backends that samplers use.
#pragma once

#include <string>
#include <vector>

#include "host/base/thread_pool.hpp"
#include "host/inference/processor.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

struct ThroughputCurve {
  std::string path;  // scalar, simd, threads or gpu.
  bool with_gradient;
  std::vector<double> per_second;  // For each batch size.
  // The time of a call with one point, less the time per point at the best batch size.
  double overhead_seconds;
};

struct Throughput {
  std::string model;
  std::vector<int> batch_sizes;
  std::vector<ThroughputCurve> curves;
};

// The best of a few rounds, since noise only ever slows one down.
double seconds_per_call(Backend& backend, const AnyJob& job);

// Batch sizes are the powers of ten up to `largest_batch`.
Throughput measure_throughput(const std::string& model, int largest_batch, DeviceChoice device,
                              ThreadPool& pool, const Progress& progress);

}  // namespace tercet
