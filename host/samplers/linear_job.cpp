#include "host/samplers/linear_job.hpp"

#include "host/models/linear/cpu_accelerator.hpp"
#include "host/models/linear/gpu_accelerator.hpp"

namespace tercet::linear {

Result run_on_regression(RunContext& context, Result (*run)(const Job&)) {
  const Regression& model = *context.target.regression;
  Gpu* gpu = context.backend.gpu();
  const auto accelerator =
      gpu != nullptr ? gpu_accelerator(*gpu, model) : cpu_accelerator(context.pool);
  Result result = run({model, model.options, *accelerator, context});
  Mode& mode = result.modes.emplace_back(Mode{0, 1, 0, {}, {}, {}});
  for (const Marginal& marginal : result.marginals) {
    mode.center.push_back(marginal.mean);
    mode.center_err.push_back(marginal.mcse);
    mode.sd.push_back(marginal.sd);
  }
  return result;
}

}  // namespace tercet::linear
