// The set-up of the model `linear`, and its choice of sampler.
#include <mutex>

#include "cuda/gpu.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/models/linear/cpu_accelerator.hpp"
#include "host/models/linear/general_form.hpp"
#include "host/models/linear/gpu_accelerator.hpp"
#include "host/models/linear/gpu_check.hpp"
#include "host/models/linear/gpu_density.hpp"
#include "host/models/linear/plan.hpp"
#include "host/models/linear/read_arrays.hpp"
#include "host/models/linear/read_table.hpp"
#include "host/models/linear/review.hpp"
#include "host/models/linear/samplers.hpp"
#include "host/models/model.hpp"
#include "host/models/linear/priors.hpp"
#include "host/models/open_table.hpp"
#include "host/inference/run.hpp"
#include "host/base/refuse.hpp"

namespace tercet {
namespace {

using linear::Structure;
using table::refuse;

bool uses_structure(Sampler sampler) {
  return sampler == Sampler::direct || sampler == Sampler::gibbs;
}

// Only the general samplers evaluate a density, so it is loaded when one of them is chosen.
class DeferredBackend final : public Backend {
 public:
  explicit DeferredBackend(std::shared_ptr<Gpu> gpu) : gpu(std::move(gpu)) {}

  Device& device() override { return gpu ? *gpu : loaded ? loaded->device() : host_device(); }
  int full_width() const override { return inner().full_width(); }

  std::optional<double> calls_per_launch() const override { return inner().calls_per_launch(); }
  bool fill_outputs(const OutputCall& call) override { return inner().fill_outputs(call); }
  double compile_seconds() const override { return loaded ? loaded->compile_seconds() : 0; }

  u64 repeat(const AnyJob& job, int rounds, const AfterRound& after) override {
    inner().interrupt = interrupt;
    return inner().repeat(job, rounds, after);
  }

  std::shared_ptr<Gpu> gpu;
  std::unique_ptr<Backend> loaded;

 private:
  Backend& inner() const {
    if (!loaded) throw std::logic_error("a linear model's density is not loaded");
    return *loaded;
  }
};

class LinearLikelihood final : public Likelihood {
 public:
  LinearLikelihood(linear::Regression model, linear::Options options)
      : model(std::move(model)), options_(std::move(options)) {}

  std::unique_ptr<Backend> cpu_backend(const Setup& /*setup*/,
                                       ThreadPool& /*pool*/) const override {
    return std::make_unique<DeferredBackend>(nullptr);
  }
  std::unique_ptr<Backend> gpu_backend(const Setup& /*setup*/,
                                       std::shared_ptr<Gpu> gpu) const override {
    return std::make_unique<DeferredBackend>(std::move(gpu));
  }
  bool wants_device_check() const override { return false; }

  Result sample(RunContext& context) const override {
    auto& backend = dynamic_cast<DeferredBackend&>(context.backend);
    const Sampler sampler = choose(context.settings);
    Result result = uses_structure(sampler)
                        ? sample_by_structure(sampler, backend.gpu.get(), context)
                        : sample_density(backend, context);
    result.best_fit = result.modes.front().center;
    result.best_log_like = not_applicable;
    return result;
  }

  double ess_target(const Settings& settings) const override {
    return uses_structure(choose(settings)) ? linear::ess_target(model, settings)
                                            : settings.ess_target();
  }

  std::optional<Workload::Part> own_work(const Settings& settings) const override {
    if (!uses_structure(choose(settings))) return std::nullopt;
    // Exact draws cost little beside their factorisation, which stays on the host.
    if (model.structure != Structure::shrinkage) return Workload::Part{0, 1, 0};
    const double ess = linear::ess_target(model, settings);
    const double sweeps = (model.shrinkage.is_horseshoe ? 20 : 2) * (ess + 500);
    const double size = model.size();
    if (model.is_tall()) {
      const int team = linear::team_size_of(model.size());
      return Workload::Part{sweeps * team, std::max(16.0, ess / linear::gpu_ess_per_chain) * team,
                            linear::SweepCost(model.size()).total() / team};
    }
    // A GPU forms the rows' covariance, once for several sweeps, and the host then factorises it.
    const auto height = static_cast<double>(model.x().rows);
    if (size < 4 * height) return Workload::Part{0, 1, 0};
    return Workload::Part{sweeps / 8 * height * height, height * height, size};
  }

  void describe(const Setup& /*setup*/, ThreadPool& /*pool*/, Run& run) const override {
    linear::review_fit(model, run.result);
  }

  const linear::GeneralForm& general_form() const { return *general_form_; }

  linear::Regression model;

 private:
  Sampler choose(Settings settings) const {
    const bool is_normal =
        model.structure == Structure::normal || model.structure == Structure::conjugate;
    if (settings.sampler == Sampler::direct && !is_normal)
      refuse("--sampler direct needs normal priors on the coefficients. Use --sampler auto.");
    if (settings.sampler == Sampler::gibbs && model.structure == Structure::other)
      refuse(
          "--sampler gibbs needs normal or shrinkage priors on the coefficients. Use --sampler "
          "auto.");
    if (settings.log_z_err && !model.is_proper())
      refuse("--log-z-err needs proper priors, and one is flat.");
    if (settings.sampler != Sampler::automatic || model.structure == Structure::other)
      return settings.sampler;
    // The options that all chains share do not ask for NUTS here.
    const bool wants_chains = settings.chains || settings.warmup || settings.draws;
    settings.chains = settings.warmup = settings.draws = std::nullopt;
    if (implied_sampler(settings) != Sampler::automatic || (settings.log_z_err && !is_normal))
      return Sampler::automatic;
    return is_normal && !wants_chains ? Sampler::direct : Sampler::gibbs;
  }

  Result sample_by_structure(Sampler sampler, Gpu* gpu, RunContext& context) const {
    const auto accelerator = gpu != nullptr ? linear::gpu_accelerator(*gpu, model)
                                            : linear::cpu_accelerator(context.pool);
    const linear::Job job = {model, options_, *accelerator, context};
    Result result = sampler == Sampler::direct ? linear::run_direct(job) : linear::run_gibbs(job);
    context.record_costs(result);
    Mode& mode = result.modes.emplace_back(Mode{0, 1, 0, {}, {}, {}});
    for (const Marginal& marginal : result.marginals) {
      mode.center.push_back(marginal.mean);
      mode.center_err.push_back(marginal.mcse);
      mode.sd.push_back(marginal.sd);
    }
    return result;
  }

  Result sample_density(DeferredBackend& backend, RunContext& context) const {
    if (linear::latent_count(model) > linear::most_latents) {
      refuse(
          "the general samplers take a linear model of {} parameters, and this has {}. Use "
          "--sampler gibbs, with normal or shrinkage priors.",
          linear::most_latents, linear::latent_count(model));
    }
    std::call_once(once_, [&] { general_form_.emplace(model, context); });
    backend.loaded = make_cpu_backend(general_form_->batch_function(), context.pool);
    if (backend.gpu) {
      auto on_gpu = linear::make_density_backend(backend.gpu, *general_form_);
      linear::require_same_density(context.target, *on_gpu, *backend.loaded);
      backend.loaded = std::move(on_gpu);
    }
    Result result = tercet::sample(context);
    if (!model.is_proper()) result.log_z = result.log_z_err = not_applicable;
    return result;
  }

  linear::Options options_;
  mutable std::once_flag once_;
  mutable std::optional<linear::GeneralForm> general_form_;
};

linear::Dataset read_dataset(const ModelRequest& request) {
  const linear::Options& options = request.linear;
  const std::string& file = request.data_file;
  if (!request.arrays && !file.ends_with(".npy")) {
    if (file.empty())
      refuse("linear needs a table. Give one with --data FILE, and its response with --response.");
    return linear::read_table(open_table(request), options, request.where);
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

Target target_of(const std::shared_ptr<const LinearLikelihood>& likelihood) {
  const linear::Regression& model = likelihood->model;
  Target target;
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

Setup set_up_linear(const ModelRequest& request) {
  if (!request.columns.empty())
    refuse(
        "linear chooses its columns with --response, --predictors and --exclude, not --columns.");
  const linear::PriorChoices choices = parse_linear_priors(request.priors, request.linear.family);
  linear::Dataset data = read_dataset(request);
  Setup setup;
  setup.request = request;
  setup.rows = data.rows;
  setup.data_hash = data.response_hash;
  setup.inputs_hash = data.inputs_hash;
  setup.reading = std::move(data.reading);
  const auto likelihood = std::make_shared<const LinearLikelihood>(
      linear::make_regression(std::move(data), request.linear, choices), request.linear);
  setup.stated_priors = state_priors(likelihood->model, choices);
  setup.target = target_of(likelihood);
  setup.likelihood = likelihood;
  return setup;
}

}  // namespace tercet
