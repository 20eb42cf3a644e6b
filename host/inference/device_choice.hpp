// Whether a GPU would finish a run sooner. The estimates are rough, and are never reported.
#pragma once

#include "cuda/card.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {

// What a run will probably ask for.
class Workload {
 public:
  Workload(const Target& target, const Settings& settings, bool needs_compiling);

  // If not, even looking for a GPU would cost too large a part of the run.
  bool may_repay_a_gpu(int threads) const;
  bool is_sooner_on(const Card& card, int threads) const;

 private:
  double cpu_seconds(int threads) const;

  std::vector<Work> parts_;
  int dim_ = 0;
  int shards_ = 1;
  double summarized_values_ = 0;
  double start_seconds_;
};

}  // namespace tercet
