#include "cuda/kernels/lists.hpp"
#include "kernels/graph/loop_call.hpp"
#include "kernels/stepping/function_call.hpp"

namespace tercet::TERCET_GPU_KIND {

void add_functions(KernelTable& table) {
  add_kernels<MarkValidPoints, ListValidPoints, WriteRows, WidenFloats, ReadRows>(table);
  add_kernels<graph::BeginSlots, graph::AddPartials, graph::EndSlots>(table);
}

}  // namespace tercet::TERCET_GPU_KIND
