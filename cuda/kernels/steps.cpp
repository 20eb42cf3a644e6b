#include "cuda/kernels/lists.hpp"
#include "kernels/jobs.hpp"
#include "kernels/stepping/program_call.hpp"
#include "kernels/stepping/step.hpp"

namespace tercet::TERCET_GPU_KIND {
namespace {

template <class... Jobs>
struct StepKernels {
  static void add(KernelTable& table) { add_kernels<BeginJob<Jobs>..., Step<Jobs>...>(table); }
};

}  // namespace

void add_steps(KernelTable& table) {
  JobList<StepKernels>::add(table);
  add_kernels<PlacePoints<Space::unit>, PlacePoints<Space::natural>,
              PlacePoints<Space::unconstrained>, PlacePoints<Space::collapsed>, AddShards,
              AddProductSlopes, FinishAnswers, CloseRound>(table);
}

}  // namespace tercet::TERCET_GPU_KIND
