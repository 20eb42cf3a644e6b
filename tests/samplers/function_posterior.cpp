#include "tests/samplers/function_posterior.hpp"

#include <algorithm>
#include <array>

#include "cuda/gpu_backend.hpp"
#include "cuda/simulated/simulated_gpu.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/cpu/model_batch.hpp"
#include "host/inference/sample.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet {
namespace {

struct FunctionModel {
  static constexpr int max_size = 400;
  static constexpr int max_linear = 0;

  const double* table;
  const LogLikelihood* function;
  int dim;

  int size() const { return dim; }
  double log_like(const double* x, double* gradient = nullptr) const {
    return (*function)(x, gradient);
  }
};

class FunctionBesideGpu final : public GpuModel {
 public:
  FunctionBesideGpu(Gpu& gpu, const LogLikelihood& function) : gpu_(gpu), function_(function) {}

  double operations() const override { return 100; }
  bool needs_host() const override { return true; }

  void evaluate(Need need, const ModelCall& call) override {
    const auto pending = download(gpu_, call.pending, call.points);
    const auto parameters = download(gpu_, call.parameters, i64{call.points} * call.size);
    std::vector<double> parts(i64{call.points} * (1 + call.extras));
    std::vector<double> gradient(call.size);
    for (int k = 0; k < call.points; ++k) {
      if (pending[k] == 0) continue;
      parts[k] = function_(&parameters[i64{k} * call.size],
                           need == Need::gradient ? gradient.data() : nullptr);
      for (int i = 0; i < call.extras; ++i) parts[(1 + i) * call.points + k] = gradient[i];
    }
    upload<double>(gpu_, parts, call.parts);
  }

 private:
  Gpu& gpu_;
  const LogLikelihood& function_;
};

}  // namespace

void FunctionPosterior::with_context(const Settings& settings,
                                     const std::function<void(RunContext&)>& use,
                                     const RunControl& control) const {
  Target target;
  target.has_gradient = has_gradient;
  for (const Prior& prior : priors)
    target.parameters.push_back({"x" + std::to_string(target.dim()), prior});
  ThreadPool pool(available_threads());
  const FunctionModel model = {nullptr, &log_like, target.dim()};
  const auto gpu = on_simulated_gpu ? simulated_gpu() : nullptr;
  const auto backend =
      gpu ? make_gpu_backend(gpu, std::make_unique<FunctionBesideGpu>(*gpu, log_like), {priors})
          : make_cpu_backend(std::make_unique<ModelBatch<FunctionModel, double>>(
                                 model, std::vector<double>(), priors),
                             pool);
  RunContext context(target, settings, *backend, pool, {}, control);
  use(context);
}

Result FunctionPosterior::sample(const Settings& settings, const RunControl& control) const {
  Result result;
  with_context(
      settings, [&](RunContext& context) { result = tercet::sample(context); }, control);
  return result;
}

LogLikelihood normal_density(std::vector<double> means, std::vector<double> sds) {
  double log_norm = 0;
  for (const double sd : sds) log_norm -= half_log_two_pi + std::log(sd);
  return [means = std::move(means), sds = std::move(sds), log_norm](const double* x,
                                                                    double* gradient) {
    double sum = log_norm;
    for (std::size_t i = 0; i < sds.size(); ++i) {
      const double standard = (x[i] - means[i]) / sds[i];
      sum -= 0.5 * standard * standard;
      if (gradient != nullptr) gradient[i] = -standard / sds[i];
    }
    return sum;
  };
}

LogLikelihood mix(int dim, double weight, LogLikelihood one, double other_weight,
                  LogLikelihood other) {
  return [=, one = std::move(one), other = std::move(other)](const double* x, double* gradient) {
    std::array<double, FunctionModel::max_size> second;
    const double a = std::log(weight) + one(x, gradient);
    const double b =
        std::log(other_weight) + other(x, gradient != nullptr ? second.data() : nullptr);
    const double sum = log_add(a, b);
    for (int i = 0; gradient != nullptr && i < dim; ++i) {
      gradient[i] = std::exp(a - sum) * gradient[i] + std::exp(b - sum) * second[i];
    }
    return sum;
  };
}

LogLikelihood piecewise_flat(int dim, std::function<double(const double*)> value) {
  return [dim, value = std::move(value)](const double* x, double* gradient) {
    if (gradient != nullptr) std::fill_n(gradient, dim, 0.0);
    return value(x);
  };
}

}  // namespace tercet
