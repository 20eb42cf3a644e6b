#include "cuda/card/driver.hpp"
#include "cuda/card/run_job.cuh"
#include "problems/registry.hpp"

namespace tercet::card {
namespace {

template <class... Jobs>
struct FusedKernels {
  template <class Model>
  static void add(KernelTable& table) {
    (add_one<Jobs, Model>(table), ...);
  }

  template <class Job, class Model>
  static void add_one([[maybe_unused]] KernelTable& table) {
    if constexpr (!Job::is_general) {
      table[typeid(Fused<Job, Model>)] = {reinterpret_cast<KernelHandle>(run_job<Job, Model>),
                                          false};
    }
  }
};

template <class... Models>
void add_models(const std::variant<Models...>* /*list*/, KernelTable& table) {
  (JobList<FusedKernels>::add<Models>(table), ...);
}

}  // namespace

void add_fused_models(KernelTable& table) { add_models(static_cast<AnyModel*>(nullptr), table); }

}  // namespace tercet::card
