#include "host/cpu/built_in.hpp"

#include "host/cpu/model_batch.hpp"

namespace tercet {

std::unique_ptr<BatchFunction> make_batch_function(const PreparedModel& prepared,
                                                   std::span<const Prior> priors,
                                                   Arithmetic arithmetic) {
  return std::visit(
      [&]<class Model>(const Model& model) -> std::unique_ptr<BatchFunction> {
        if (arithmetic == Arithmetic::scalar) {
          return std::make_unique<ModelBatch<Model, double>>(model, prepared.table, priors);
        }
        return std::make_unique<ModelBatch<Model>>(model, prepared.table, priors);
      },
      prepared.model);
}

std::string simd_description() {
  return std::string(Lanes::arch_type::name()) + ", " + std::to_string(Lanes::size) + " lanes";
}

}  // namespace tercet
