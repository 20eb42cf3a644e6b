#include "host/models/linear/setup.hpp"

#include <mutex>

#include "cuda/gpu.hpp"
#include "host/base/refuse.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/models/linear/general_form.hpp"
#include "host/models/linear/gpu_check.hpp"
#include "host/models/linear/gpu_density.hpp"
#include "host/models/linear/priors.hpp"
#include "host/models/linear/read_arrays.hpp"
#include "host/models/linear/read_table.hpp"
#include "host/models/linear/review.hpp"
#include "host/models/open_table.hpp"

namespace tercet {
namespace {

// Only the general samplers evaluate a density, so it is loaded when one of them is chosen.
class DeferredBackend final : public Backend {
 public:
  DeferredBackend(std::shared_ptr<Gpu> gpu, std::function<std::unique_ptr<Backend>()> make)
      : gpu_(std::move(gpu)), make_(std::move(make)) {}

  Device& device() override { return gpu_ ? *gpu_ : loaded_ ? loaded_->device() : host_device(); }
  Gpu* gpu() override { return gpu_.get(); }
  // Once only, since a later run's buffers already lie on the loaded one's device.
  void load() override {
    if (!loaded_) loaded_ = make_();
  }
  int full_width() const override { return inner().full_width(); }

  std::optional<double> calls_per_launch() const override { return inner().calls_per_launch(); }
  bool fill_outputs(const OutputCall& call) override { return inner().fill_outputs(call); }
  double compile_seconds() const override { return loaded_ ? loaded_->compile_seconds() : 0; }

  u64 repeat(const AnyJob& job, int rounds, const AfterRound& after) override {
    inner().interrupt = interrupt;
    return inner().repeat(job, rounds, after);
  }

 private:
  Backend& inner() const {
    if (!loaded_) throw std::logic_error("a linear model's density is not loaded");
    return *loaded_;
  }

  std::shared_ptr<Gpu> gpu_;
  std::function<std::unique_ptr<Backend>()> make_;
  std::unique_ptr<Backend> loaded_;
};

class LinearModel final : public Model {
 public:
  explicit LinearModel(linear::Regression model) : model(std::move(model)) {}

  std::unique_ptr<Backend> cpu_backend(const Setup& /*setup*/, ThreadPool& pool) const override {
    return std::make_unique<DeferredBackend>(nullptr,
                                             [this, &pool] { return density_on_cpu(pool); });
  }

  std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                       std::shared_ptr<Gpu> gpu) const override {
    return std::make_unique<DeferredBackend>(gpu, [this, &setup, gpu] {
      ThreadPool pool(available_threads());
      const auto on_cpu = density_on_cpu(pool);
      auto on_gpu = linear::make_density_backend(gpu, *general_form_);
      linear::require_same_density(setup.target, *on_gpu, *on_cpu);
      return on_gpu;
    });
  }
  bool wants_device_check() const override { return false; }

  void review(const Setup& /*setup*/, Result& result, bool /*was_cut_short*/) const override {
    if (!model.is_proper()) result.log_z = result.log_z_err = not_applicable;
    result.best_fit = result.modes.front().center;
    result.best_log_like = not_applicable;
    linear::review_fit(model, result);
  }

  bool has_pointwise() const override { return !model.given_rows.empty(); }
  std::string why_no_pointwise() const override {
    return "the rows were too many to keep unasked. Run it again with --pointwise";
  }
  const Draws& draws_for_pointwise(const Result& result) const override { return result.draws; }
  Pointwise pointwise(const Setup& setup, const Draws& draws,
                      std::span<const std::size_t> /*picks*/) const override {
    return {setup.rows, [this, &draws](i64 draw, double* values) {
              const int size = model.size();
              std::vector<double> contrast(size + 1, 1.0);
              for (int j = 0; j < size; ++j) contrast[j] = -draws.parameter(j)[draw];
              const double sigma =
                  model.noise.is_free() ? draws.parameter(size)[draw] : model.noise.prior.center;
              const double log_norm = -half_log_two_pi - std::log(sigma);
              for (i64 i = 0; i < model.rows; ++i) {
                const auto row = std::span(model.given_rows).subspan(i * (size + 1), size + 1);
                values[i] = log_norm - 0.5 * std::pow(linear::dot(row, contrast) / sigma, 2);
              }
            }};
  }

  const linear::GeneralForm& general_form() const { return *general_form_; }

  linear::Regression model;

 private:
  std::unique_ptr<Backend> density_on_cpu(ThreadPool& pool) const {
    if (linear::latent_count(model) > linear::most_latents) {
      refuse(
          "the general samplers take a linear model of {} parameters, and this has {}. Use "
          "--sampler gibbs, with normal or shrinkage priors.",
          linear::most_latents, linear::latent_count(model));
    }
    std::call_once(once_, [&] { general_form_.emplace(model, pool); });
    return make_cpu_backend(general_form_->batch_function(), pool);
  }

  mutable std::once_flag once_;
  mutable std::optional<linear::GeneralForm> general_form_;
};

Target target_of(const std::shared_ptr<const LinearModel>& likelihood) {
  const linear::Regression& model = likelihood->model;
  Target target;
  target.regression = &model;
  if (linear::latent_count(model) <= linear::most_latents)
    target.parameters = linear::latents_of(model);
  std::erase_if(target.parameters, [](const Parameter& each) { return !each.prior.is_free(); });
  for (const std::string& name : model.names) {
    target.shown.push_back({true, static_cast<int>(target.outputs.size())});
    target.outputs.push_back({name, true});
  }
  target.data_size = 3.0 * model.size() * model.x().rows;
  target.operations = linear::density_operations(model);
  target.longest_vector = model.size() * model.x().rows;  // Its products fill a card.
  target.record = [likelihood](std::span<const double> point, double* outputs) {
    likelihood->general_form().record(point, outputs);
  };
  return target;
}

}  // namespace

linear::Dataset read_dataset(const ModelRequest& request, std::vector<linear::Coding>* codings) {
  linear::Options options = request.linear;
  options.keeps_all_rows = request.needs_pointwise;
  const std::string& file = request.data_file;
  if (!request.arrays && !file.ends_with(".npy")) {
    if (file.empty())
      refuse("linear needs a table. Give one with --data FILE, and its response with --response.");
    return linear::read_table(open_table(request), options, request.where, codings);
  }
  if (!request.where.empty())
    refuse("--where chooses the rows of a table. Prepare the matrix instead.");
  if (!request.arrays) return linear::read_npy(file, options, request.reading);
  const auto x = request.arrays->find("X");
  const auto y = request.arrays->find("y");
  if (x == request.arrays->end() || y == request.arrays->end() ||
      x->second.values.size() != y->second.values.size() * x->second.columns)
    refuse("linear needs a table, or the arrays X and y, with a row of X for each value of y.");
  return linear::read_arrays(x->second.values, y->second.values, options, request.reading);
}

Setup set_up_linear(const ModelRequest& request) {
  if (!request.columns.empty())
    refuse(
        "linear chooses its columns with --response, --predictors and --exclude, not --columns.");
  const linear::PriorChoices choices = parse_linear_priors(request.priors, request.linear.family);
  linear::Dataset data = read_dataset(request, nullptr);
  Setup setup;
  setup.request = request;
  setup.rows = data.rows;
  setup.data_hash = data.response_hash;
  setup.inputs_hash = data.inputs_hash;
  setup.reading = std::move(data.reading);
  const auto likelihood = std::make_shared<const LinearModel>(
      linear::make_regression(std::move(data), request.linear, choices));
  setup.stated_priors = state_priors(likelihood->model, choices);
  setup.target = target_of(likelihood);
  setup.model = likelihood;
  return setup;
}

}  // namespace tercet
