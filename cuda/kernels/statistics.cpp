#include "cuda/kernels/lists.hpp"
#include "kernels/reductions/cumulate.hpp"
#include "kernels/reductions/product.hpp"

namespace tercet::TERCET_GPU_KIND {

void add_statistics(KernelTable& table) {
  add_kernels<FoldValues<Add>, FoldValues<Largest>, ProductEntries, CumulateRuns, AddEarlierRuns>(
      table);
}

}  // namespace tercet::TERCET_GPU_KIND
