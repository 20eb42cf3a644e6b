// What Markov chains do between their steps.
#include "cuda/kernels/lists.hpp"
#include "kernels/hamiltonian/adaptation.hpp"
#include "kernels/hamiltonian/window.hpp"
#include "kernels/reductions/ensemble_sums.hpp"
#include "kernels/reductions/running_sums.hpp"

namespace tercet::TERCET_GPU_KIND {

void add_samplers(KernelTable& table) {
  add_kernels<TallySums, RecordWindow, AdaptPool, CopyRows>(table);
  add_kernels<CenterChains, WindowSquares, WindowOffsets, WindowJumps>(table);
  add_kernels<AcceptedMoves, SwapChances, MoveRungs>(table);
  add_kernels<AddToRunningSums, ThinDraws, GroupScatter>(table);
}

}  // namespace tercet::TERCET_GPU_KIND
