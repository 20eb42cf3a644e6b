#include "cuda/kernels/lists.hpp"
#include "kernels/stepping/function_call.hpp"

namespace tercet::TERCET_GPU_KIND {

void add_functions(KernelTable& table) {
  add_kernels<MarkValidPoints, ListValidPoints, WriteRows, WidenFloats, ReadRows>(table);
}

}  // namespace tercet::TERCET_GPU_KIND
