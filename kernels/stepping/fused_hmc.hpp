// HMC and a user's small model in one kernel, with a thread for each chain.
//
// All the state stays in registers if every index is a constant. So the Shape has records, exact
// sizes, and also `dim`, a SparseForward `Track`, layout(table), priors() and free_priors().
#pragma once

#include "kernels/hamiltonian/hmc.hpp"
#include "kernels/model/sparse_forward.hpp"
#include "kernels/stepping/program_kernels.hpp"
#include "kernels/stepping/report.hpp"

namespace tercet {

struct FusedHmcCall {
  HmcJob job;
  const double* table;
  LaunchReport* report;
};

namespace model {

template <class Program, class Shape>
struct SizedModel {
  static constexpr int max_size = Shape::latents;
  static constexpr int max_linear = 0;  // HMC integrates nothing out.

  const double* table;

  TERCET_HD static constexpr int size() { return Shape::latents; }

  TERCET_HD double log_like(const double* parameters, double* gradient) const {
    using Real = Number<double, typename Shape::Track>;
    CellMemory<Real, Shape> cells;
    Evaluation<Real, Shape> pass(Shape::layout(table), {}, parameters, gradient, cells.words,
                                 nullptr);
    return run_pass<Program>(pass);
  }
};

template <class Program, class Shape>
struct FusedHmc : FusedHmcCall {
  TERCET_HD void operator()(i64 index) const {
    const Posterior<SizedModel<Program, Shape>> posterior = {{table}, Shape::priors()};
    HmcJob own = job;
    own.priors = Shape::free_priors();
    double scratch[HmcJob::scratch_size(Shape::dim)];
    HmcJob::Worker<FixedDim<Shape::dim>, SoloTeam> worker(own, static_cast<int>(index), {}, scratch,
                                                          {});
    u64 calls = 0;
    for (; worker.advance(); ++calls) {
      double gradient[Shape::latents];
      Density<double> density =
          posterior.template evaluate<Space::unconstrained>(worker.point(), gradient);
      if (Answer{density.log_like, density.log_prior, nullptr, 0}.is_fault()) {
        report->note_fault(worker.point(), Shape::dim);
        density.log_like = -infinity();
      }
      worker.tell(density.log_like, density.log_prior, [&](int i) { return gradient[i]; });
    }
    // All chains take the same number of steps.
    if (index == 0) report->calls += calls * job.workers;
  }
};

}  // namespace model
}  // namespace tercet
