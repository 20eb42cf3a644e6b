#include "cuda/kernels/lists.hpp"
#include "kernels/gibbs/gram.hpp"
#include "kernels/gibbs/tall.hpp"
#include "problems/linear/batch.hpp"

namespace tercet::TERCET_GPU_KIND {

void add_linear(KernelTable& table) {
  using namespace linear;
  add_kernels<AdvanceChains, ScaleColumns, AddMatrix>(table);
  add_kernels<RunPass<Pass::axis_moves>, RunPass<Pass::coefficients>, RunPass<Pass::residuals>,
              RunPass<Pass::value>, RunPass<Pass::slopes>, RunPass<Pass::axis_slopes>,
              RunPass<Pass::rest_slopes>, DeliverSlopes, GatherDraws, ShowDraws>(table);
}

}  // namespace tercet::TERCET_GPU_KIND
