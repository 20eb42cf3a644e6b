#include "cuda/kernels/lists.hpp"
#include "kernels/stepping/model_call.hpp"
#include "problems/registry.hpp"

namespace tercet::TERCET_GPU_KIND {
namespace {

template <class... Models>
void add_models(const std::variant<Models...>* /*list*/, KernelTable& table) {
  add_kernels<EvaluateShards<Models, Need::value>..., EvaluateShards<Models, Need::gradient>...,
              EvaluateShards<Models, Need::collapsed>...>(table);
}

}  // namespace

void add_built_in_models(KernelTable& table) { add_models(static_cast<AnyModel*>(nullptr), table); }

}  // namespace tercet::TERCET_GPU_KIND
