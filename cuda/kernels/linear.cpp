#include "cuda/kernels/lists.hpp"

namespace tercet::TERCET_GPU_KIND {

void add_linear(KernelTable& /*table*/) {}

}  // namespace tercet::TERCET_GPU_KIND
