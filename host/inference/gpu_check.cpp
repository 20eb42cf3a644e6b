#include "host/inference/gpu_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cuda/built_in_model.hpp"
#include "host/inference/self_check.hpp"
#include "host/inference/trial_steps.hpp"
#include "host/models/model.hpp"
#include "host/models/setup.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

[[noreturn]] void refuse_gpu(std::string_view subject) {
  throw DeviceError(fmt::format("the GPU and the CPU disagree about {}", subject));
}

std::vector<TrialSteps> trial_steps_on(Backend& backend, const Setup& setup, ThreadPool& pool) {
  const Settings settings;
  RunContext context(setup.target, settings, backend, pool);
  return take_trial_steps(context);
}

void require_same_steps(const std::vector<TrialSteps>& tested,
                        const std::vector<TrialSteps>& trusted) {
  const auto is_close = [](double one, double other) {
    return one == other || std::abs(one - other) < 1e-7 * (1e-2 + std::abs(other));
  };
  for (std::size_t k = 0; k < trusted.size(); ++k) {
    if (!std::ranges::equal(tested[k].figures, trusted[k].figures, is_close))
      refuse_gpu(fmt::format("the steps of {}", trusted[k].sampler));
  }
}

void require_true_steps(const std::shared_ptr<Gpu>& gpu, bool may_fuse) {
  const Setup setup = set_up_built_in({"sinusoid"});
  ThreadPool pool(1);
  const auto trusted = trial_steps_on(*setup.model->cpu_backend(setup, pool), setup, pool);
  const auto backend =
      make_gpu_backend(gpu, prepare(setup), setup.priors(), setup.target.operations, may_fuse);
  try {
    require_same_steps(trial_steps_on(*backend, setup, pool), trusted);
  } catch (const DeviceError&) {
    throw;
  } catch (const std::runtime_error&) {
    refuse_gpu("a likelihood");  // It was NaN, or nowhere finite.
  }
}

}  // namespace

void require_true_kernels(const std::shared_ptr<Gpu>& gpu) {
  require_true_statistics(*gpu);
  gpu->with_wide_teams([&] { require_true_steps(gpu, false); });
}

void require_true_fused_kernels(const std::shared_ptr<Gpu>& gpu) { require_true_steps(gpu, true); }

}  // namespace tercet
