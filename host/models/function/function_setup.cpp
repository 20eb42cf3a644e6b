#include "host/models/function/function_setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "host/base/format_1_hashes.hpp"
#include "host/base/input_error.hpp"
#include "host/base/memory.hpp"
#include "host/base/prior_text.hpp"
#include "host/models/function/function_backend.hpp"
#include "host/models/function/gpu_function.hpp"
#include "host/models/function/known_points.hpp"
#include "host/models/function/rounding.hpp"
#include "host/models/gradient_check.hpp"
#include "host/models/graph/traced_likelihood.hpp"
#include "host/models/model.hpp"
#include "host/models/points.hpp"
#include "host/stats/whole_numbers.hpp"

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

// They are the last of the result's columns.
void review_derived(const Quantities& quantities, Result& result) {
  std::vector<std::string> undefined;
  const auto marginals = std::span(result.marginals).last(quantities.names.size());
  for (std::size_t i = 0; i < marginals.size(); ++i) {
    if (std::isnan(marginals[i].mean) && std::isnan(marginals[i].q50))
      undefined.push_back(quantities.names[i]);
  }
  std::ranges::move(quantities.notes(undefined), std::back_inserter(result.notes));
  result.likelihood_calls += quantities.first_calls;
  result.check_calls += quantities.later_calls();
}

// What the samplers see, with the transform inside it.
UserFunction as_traced(UserFunction function) {
  function.transform = {};
  function.has_gradient = false;
  function.is_single_precision = [] { return false; };
  function.evaluate = [traced = function.traced](std::span<const double> points,
                                                 std::span<double> values,
                                                 std::span<double> /*gradients*/) {
    std::ranges::copy(traced->values(points), values.begin());
  };
  return function;
}

class FunctionModel final : public Model {
 public:
  FunctionModel(std::shared_ptr<const UserFunction> function, bool has_checkpoints)
      : function_(std::move(function)),
        calls_(has_checkpoints ? std::make_unique<CallSample>() : nullptr) {}

  std::string_view engine() const override { return traced_ ? "traced" : "function"; }
  double compile_seconds() const override { return traced_ ? traced_->seconds : 0; }

  std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool) const override {
    auto backend = make_function_backend(*function_, setup.priors(), calls_.get());
    if (function_->has_gradient) check_gradient(setup.target, *backend);
    if (!traced_) return backend;
    if (!calls_) return traced_->cpu_backend(setup, pool);
    return traced_->cpu_backend(setup, pool, [this](std::span<const double> point, double value) {
      const std::scoped_lock lock(calls_mutex_);
      calls_->add(point, value);
    });
  }

  std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                       std::shared_ptr<Gpu> gpu) const override {
    if (traced_) return traced_->gpu_backend(setup, std::move(gpu));
    return make_gpu_function_backend(*function_, setup, std::move(gpu));
  }
  bool wants_device_check() const override { return traced_ != nullptr; }

  // Only if it computes on one already, which a call may have to show.
  bool may_gain_from_gpu(const Setup& setup) const override {
    if (traced_) return traced_->fits_a_gpu();
    if (!function_->gpu_obstacle().empty() || !function_->has_gpu_library()) return false;
    const auto backend = make_function_backend(*function_, setup.priors());
    probe_function(setup.target, *backend, Space::natural, 1);
    return function_->call_profile().answers_on_gpu;
  }

  void review(const Setup& setup, Result& result, bool /*was_cut_short*/) const override {
    if (traced_) traced_->review(setup, result);
    if (!function_->note.empty()) result.notes.push_back(function_->note);
    if (!function_->starts.empty()) review_starts(result);
    if (function_->transform) judge_quantiles(setup.target, result);
    if (!traced_) judge_rounding(*function_, setup, result);
    if (function_->quantities.notes) review_derived(function_->quantities, result);
  }

  bool has_pointwise() const override { return function_->quantities.observations > 0; }
  std::string why_no_pointwise() const override {
    return "the function gives only a sum. Give pointwise= a function that returns its terms";
  }
  const Draws& draws_for_pointwise(const Result& result) const override { return result.draws; }

  // Only this thread may call the function. The terms are kept, since its data may change later.
  Pointwise pointwise(const Setup& setup, const Draws& draws,
                      std::span<const std::size_t> picks) const override {
    if (pointwise_.fill) return pointwise_;
    const std::size_t count = function_->quantities.observations;
    require_memory(2.0 * sizeof(double) * count * picks.size(), "the pointwise log likelihood",
                   "Lower --ess.");
    const auto terms = std::make_shared<std::vector<double>>(count * picks.size());
    function_->quantities.pointwise(points_of(setup.priors(), draws, picks), *terms);
    const auto rows = std::make_shared<std::vector<std::size_t>>(draws.count());
    for (std::size_t k = 0; k < picks.size(); ++k) (*rows)[picks[k]] = k;
    pointwise_ = {count, [=](i64 draw, double* values) {
                    std::copy_n(terms->data() + (*rows)[draw] * count, count, values);
                  }};
    return pointwise_;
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
    const UserFunction sampled = traced_ ? as_traced(*function_) : *function_;
    if (!has_same_values(sampled, setup, earlier, checkpoint.stages)) {
      return function_->transform ? "the function, its data or the priors"
                                  : "the function or its data";
    }
    if (sampled.has_gradient && !has_same_gradient(*function_, setup, checkpoint.stages))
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
  const TracedLikelihood* traced_ = function_->traced.get();
  std::unique_ptr<CallSample> calls_;
  mutable std::mutex calls_mutex_;
  mutable Pointwise pointwise_ = {};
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

// Summaries unroll an angle, but the user's functions see only points within the priors.
void wrap_angles(std::span<const Prior> priors, std::span<double> points) {
  for (std::size_t k = 0; k < points.size(); ++k) {
    const Prior& prior = priors[k % priors.size()];
    if (prior.periodic && (points[k] < prior.low || points[k] > prior.high))
      points[k] = prior.wrap(points[k], (prior.low + prior.high) / 2);
  }
}

// Samplers see quantiles, and users the parameters that the transform makes of them. The derived
// quantities follow.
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
  for (const std::string& name : function->quantities.names) {
    target.shown.push_back({true, static_cast<int>(target.outputs.size())});
    target.outputs.push_back({name, false});
  }
  const auto transform = [function, priors = setup.priors()](std::vector<double> points) {
    wrap_angles(priors, points);
    if (function->transform && function->traced) return function->traced->outputs(points);
    if (function->transform) function->transform(points);
    return points;
  };
  if (function->transform && function->size() == target.dim()) target.transform = transform;
  record_through(setup, [=, priors = setup.priors()](std::vector<double> points) {
    points = transform(std::move(points));
    const std::size_t count = points.size() / priors.size();
    const std::size_t width = function->quantities.names.size();
    std::vector<double> derived(count * width);
    if (width > 0) function->quantities.derive(points, derived);
    std::vector<double> outputs;
    for (std::size_t k = 0; k < count; ++k) {
      for (const int i : made) outputs.push_back(points[k * priors.size() + i]);
      std::copy_n(derived.data() + k * width, width, std::back_inserter(outputs));
    }
    return outputs;
  });
  if (!function->traced) return;
  // No slope shows the steps of a whole-number parameter.
  const std::vector<double> drawn = function->traced->outputs(prior_draws(*function, 256));
  for (const int i : made) {
    std::vector<double> own;
    for (std::size_t at = i; at < drawn.size(); at += function->size()) own.push_back(drawn[at]);
    if (are_whole(own) && std::ranges::min(own) < std::ranges::max(own))
      target.has_gradient = false;
  }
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
  ModelRequest bare = bare_request(request);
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
  if (function->traced) function->traced->describe(setup.target);
  setup.target.starts = function->starts;
  if (function->transform || !function->quantities.names.empty()) add_outputs(setup, function);
  setup.rows = function->quantities.observations;
  if (identify) setup.inputs_hash = hash_of_values(setup, *function);
  return setup;
}

std::vector<double> prior_draws(const UserFunction& function, int count) {
  std::vector<double> points(i64{count} * function.size());
  for (int i = 0; i < function.size(); ++i) {
    const Prior prior = parameter_of(function, i).prior;
    Random random(0, Purpose::start, i, 1);
    for (int k = 0; k < count; ++k)
      points[i64{k} * function.size() + i] = quantile_of(prior, random.uniform());
  }
  return points;
}

}  // namespace tercet
