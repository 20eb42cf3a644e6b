#include "host/models/function/function_setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/base/format_1_hashes.hpp"
#include "host/base/input_error.hpp"
#include "host/base/prior_text.hpp"
#include "host/models/function/function_backend.hpp"
#include "host/models/function/gpu_function.hpp"
#include "host/models/function/known_points.hpp"
#include "host/models/function/rounding.hpp"
#include "host/models/gradient_check.hpp"
#include "host/models/model.hpp"

namespace tercet {
namespace {

// Quantiles next to 1 are too coarse to reach far into a tail.
void judge_quantiles(const Target& target, Result& result) {
  const PointCloud cloud = result.latent_draws.cloud();
  for (int i = 0; i < target.dim(); ++i) {
    if (!target.parameters[i].hidden) continue;
    double total = 0;
    double pressed = 0;
    for (std::size_t k = 0; k < cloud.size(); ++k) {
      total += cloud.weight(k);
      pressed += std::abs(cloud.parameters[i][k] - 0.5) > 0.5 - 1e-13 ? cloud.weight(k) : 0;
    }
    if (pressed < 1e-3 * total) continue;
    result.findings.push_back(
        {Rule::transform_tail, target.parameters[i].name, pressed / total, 1e-3});
  }
}

// Without priors, no other sampler can take over.
void review_starts(Result& result) {
  result.notes.emplace_back(
      "The draws cover only what chains could reach from start=. Priors in its place would let "
      "Tercet search for other modes.");
  for (Finding& finding : result.findings) {
    const bool needs_other_sampler =
        finding.remedy == Remedy::other_sampler || finding.remedy == Remedy::other_model ||
        finding.rule == Rule::divergences || finding.rule == Rule::unrefilled_modes;
    if (needs_other_sampler) finding.remedy = Remedy::proper_priors;
  }
}

class FunctionModel final : public Model {
 public:
  FunctionModel(std::shared_ptr<const UserFunction> function, bool has_checkpoints)
      : function_(std::move(function)),
        calls_(has_checkpoints ? std::make_unique<CallSample>() : nullptr) {}

  std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& /*pool*/) const override {
    auto backend = make_function_backend(*function_, setup.priors(), calls_.get());
    if (function_->has_gradient) check_gradient(setup.target, *backend);
    return backend;
  }

  std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                       std::shared_ptr<Gpu> gpu) const override {
    return make_gpu_function_backend(*function_, setup, std::move(gpu));
  }
  bool wants_device_check() const override { return false; }

  // Only if it computes on one already, which a call may have to show.
  bool may_gain_from_gpu(const Setup& setup) const override {
    if (!function_->gpu_obstacle().empty() || !function_->has_gpu_library()) return false;
    const auto backend = make_function_backend(*function_, setup.priors());
    probe_function(setup.target, *backend, Space::natural, 1);
    return function_->call_profile().answers_on_gpu;
  }

  void review(const Setup& setup, Result& result, bool /*was_cut_short*/) const override {
    if (!function_->starts.empty()) review_starts(result);
    if (function_->transform) judge_quantiles(setup.target, result);
    judge_rounding(*function_, setup, result);
  }

  void add_to_checkpoint(Record& origin) const override {
    if (!calls_) return;
    Fields fields = Fields::storing(origin.find_or_add(calls_record));
    calls_->serialize(fields);
  }

  std::string_view change_since(const Setup& setup, Checkpoint& checkpoint) const override {
    CallSample earlier;
    if (Record* stored = checkpoint.origin.find(calls_record)) {
      Fields fields = Fields::restoring(*stored);
      earlier.serialize(fields);
    }
    if (!has_same_values(*function_, setup, earlier, checkpoint.stages)) {
      return function_->transform ? "the function, its data or the priors"
                                  : "the function or its data";
    }
    if (function_->has_gradient && !has_same_gradient(*function_, setup, checkpoint.stages))
      return "the gradient";
    if (calls_) *calls_ = std::move(earlier);
    return "";
  }

 private:
  static constexpr std::string_view calls_record = "function_calls";

  // Whether it ignores a change in the 10th digit of its parameters, or answers with 24 bits.
  static bool rounds(const Target& target, Backend& backend) {
    Evaluations at = probe_function(target, backend, Space::natural, 8);
    const std::vector<double> values = at.log_like;
    for (double& x : at.points) x *= 1 - 1e-10;
    at.run_on(backend);
    return std::ranges::equal(values, at.log_like, [](double one, double other) {
      return one == other || one == static_cast<float>(one);
    });
  }

  void check_gradient(const Target& target, Backend& backend) const {
    try {
      require_true_gradient(target, backend);
    } catch (const InputError& wrong) {
      // Finite differences in float32 are noise.
      if (function_->is_single_precision() || rounds(target, backend)) return;
      const std::string_view text = wrong.what();
      throw InputError(fmt::format("{}. Correct it, or leave out gradient=.",
                                   text.substr(0, text.rfind(". Check"))));
    }
  }

  std::shared_ptr<const UserFunction> function_;
  std::unique_ptr<CallSample> calls_;
};

// Flat, and centred and scaled as the starting points are.
Prior around_starts(const UserFunction& function, int i) {
  const std::size_t count = function.starts.size() / function.size();
  const auto start = [&](std::size_t k) { return function.starts[k * function.size() + i]; };
  double offset = 0;
  double variance = 0;
  for (std::size_t k = 0; k < count; ++k) offset += (start(k) - start(0)) / count;
  const double mean = start(0) + offset;
  for (std::size_t k = 0; k < count; ++k) variance += std::pow(start(k) - mean, 2) / count;
  return flat(mean, variance > 0 ? std::sqrt(variance) : 0.01 * (mean == 0 ? 1 : std::abs(mean)));
}

Parameter parameter_of(const UserFunction& function, int i) {
  Parameter parameter = {function.names[i], normal(0, 1)};
  if (function.priors.empty()) {
    parameter.prior = around_starts(function, i);
  } else if (function.priors[i].empty()) {
    parameter = {.name = parameter.name + " (quantile)", .prior = uniform(0, 1), .hidden = true};
  } else {
    try {
      parameter.prior = parse_prior(function.priors[i], parameter);
    } catch (const InputError& error) {
      throw InputError(fmt::format("the prior of {}, '{}': {}", parameter.name, function.priors[i],
                                   error.what()));
    }
  }
  return parameter;
}

// Samplers see quantiles, and users the parameters that the transform makes of them.
void add_outputs(Setup& setup, const std::shared_ptr<const UserFunction>& function) {
  Target& target = setup.target;
  const std::vector<int> free_index = free_indices(setup.parameters);
  std::vector<int> made;
  for (int i = 0; i < function->size(); ++i) {
    if (setup.parameters[i].hidden) {
      target.shown.push_back({true, static_cast<int>(made.size())});
      target.outputs.push_back({function->names[i], true});
      made.push_back(i);
    } else if (free_index[i] >= 0) {
      target.shown.push_back({false, free_index[i]});
    }
  }
  target.record_all = [=, priors = setup.priors()](const Draws& draws, Draws& outputs) {
    const i64 size = function->size();
    std::vector<double> points(draws.count() * size);
    for (int i = 0; i < size; ++i) {
      for (i64 k = 0; k < draws.count(); ++k)
        points[k * size + i] =
            free_index[i] < 0 ? priors[i].center : draws.parameter(free_index[i])[k];
    }
    function->transform(points);
    for (int j = 0; j < outputs.dim(); ++j) {
      for (i64 k = 0; k < draws.count(); ++k) outputs.parameter(j)[k] = points[k * size + made[j]];
    }
  };
  target.record = [all = target.record_all, count = static_cast<int>(made.size())](
                      std::span<const double> point, double* outputs) {
    Draws one(static_cast<int>(point.size()), 1, 1);
    Draws result(count, 1, 1);
    for (int i = 0; i < one.dim(); ++i) one.parameter(i)[0] = point[i];
    all(one, result);
    for (int j = 0; j < count; ++j) outputs[j] = result.parameter(j)[0];
  };
}

std::string hash_of_values(const Setup& setup, UserFunction function) {
  if (function.exact_transform) function.transform = function.exact_transform;
  const auto backend = make_function_backend(function, setup.priors());
  SequenceHash hash;
  hash.add(probe_function(setup.target, *backend, Space::natural, 8).log_like);
  hash.add(function.starts);
  return hash.text();
}

}  // namespace

Setup set_up(const ModelRequest& request, const std::shared_ptr<const UserFunction>& function,
             bool identify) {
  ModelRequest bare = {request.model};
  if (!request.columns.empty() || !request.where.empty() || !request.priors.empty() ||
      !request.covariance_file.empty() || !request.systematics_file.empty() ||
      request.harmonics != bare.harmonics || !request.compile_flags.empty()) {
    throw InputError(
        "options that describe data or a built-in model do not apply to a function. Leave them "
        "out.");
  }
  if (function->size() > most_function_parameters) {
    throw InputError(fmt::format("a function may have {} parameters. Write a model's header.",
                                 most_function_parameters));
  }
  Setup setup;
  setup.request = std::move(bare);
  for (int i = 0; i < function->size(); ++i) setup.parameters.push_back(parameter_of(*function, i));
  setup.model = std::make_shared<FunctionModel>(function, identify);
  apply_priors(setup);
  setup.target.has_gradient = function->has_gradient;
  setup.target.operations = 1e5;  // An interpreter takes about as long as so many would.
  setup.target.starts = function->starts;
  if (function->transform) add_outputs(setup, function);
  if (identify) setup.inputs_hash = hash_of_values(setup, *function);
  return setup;
}

}  // namespace tercet
