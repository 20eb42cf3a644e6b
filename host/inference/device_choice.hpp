// Whether a GPU would finish a run sooner. The estimates are rough, and are never reported.
#pragma once

#include "cuda/card.hpp"
#include "host/base/settings.hpp"
#include "host/base/target.hpp"

namespace tercet {

// What a run will probably ask for.
class Workload {
 public:
  // Calls that come in batches of `width`, each after the last.
  struct Part {
    double calls;
    double width;
    double operations;
  };

  Workload(const Target& target, const Settings& settings, double ess, bool needs_compiling);
  // Each call is the work of one thread, and the summaries stay on the host.
  explicit Workload(const Part& only);

  // If not, even looking for a GPU would cost too large a part of the run.
  bool may_repay_a_gpu(int threads) const;
  bool is_sooner_on(const Card& card, int threads) const;

 private:
  double cpu_seconds(int threads) const;

  std::vector<Part> parts_;
  int dim_;
  int shards_;
  double summarized_values_;
  double start_seconds_;
};

}  // namespace tercet
