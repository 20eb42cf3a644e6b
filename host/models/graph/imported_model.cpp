#include "host/models/graph/imported_model.hpp"

#include "host/base/prior_text.hpp"
#include "host/models/points.hpp"

namespace tercet {
namespace {

class GraphModel final : public Model {
 public:
  explicit GraphModel(std::shared_ptr<const ImportedModel> model) : model_(std::move(model)) {}

  std::string_view engine() const override { return "traced"; }
  double compile_seconds() const override { return traced().seconds; }

  std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool) const override {
    return traced().cpu_backend(setup, pool);
  }
  std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                       std::shared_ptr<Gpu> gpu) const override {
    return traced().gpu_backend(setup, std::move(gpu));
  }
  bool may_gain_from_gpu(const Setup& /*setup*/) const override { return traced().fits_a_gpu(); }

  void review(const Setup& setup, Result& result, bool /*was_cut_short*/) const override {
    traced().review(setup, result);
  }

  std::optional<Setup> centered(const Setup& setup, const std::vector<bool>& which) const override {
    return set_up(setup.request, model_->centered(which));
  }

  bool has_pointwise() const override { return traced().observations() > 0; }
  Pointwise pointwise(const Setup& setup, const Draws& draws,
                      std::span<const std::size_t> /*picks*/) const override {
    const std::shared_ptr<const graph::Interpreter> terms = traced().pointwise();
    return {traced().observations(),
            [terms, &draws, priors = setup.priors()](i64 draw, double* values) {
              const auto pick = static_cast<std::size_t>(draw);
              std::ranges::copy(terms->outputs(points_of(priors, draws, {&pick, 1})), values);
            }};
  }

 private:
  const TracedLikelihood& traced() const { return *model_->traced; }

  std::shared_ptr<const ImportedModel> model_;
};

}  // namespace

Setup set_up(const ModelRequest& request, const std::shared_ptr<const ImportedModel>& model) {
  Setup setup;
  setup.request = bare_request(request);
  std::string improper;
  for (const ImportedModel::Latent& latent : model->latents) {
    Parameter parameter = {latent.name, normal(0, 1)};
    parameter.prior = parse_prior(latent.prior, parameter);
    parameter.hidden = !latent.is_shown;
    parameter.is_centered = parameter.prior.kind == PriorKind::flat && model->is_normalized;
    parameter.can_be_centered = latent.can_be_centered;
    if (parameter.prior.kind == PriorKind::flat && improper.empty()) improper = latent.name;
    setup.parameters.push_back(std::move(parameter));
  }
  setup.model = std::make_shared<GraphModel>(model);
  setup.rows = model->traced->observations();
  setup.inputs_hash = model->hash;
  apply_priors(setup);
  Target& target = setup.target;
  model->traced->describe(target);
  target.improper = improper;
  target.is_normalized = model->is_normalized;
  target.outputs = model->outputs;
  target.shown = model->order;
  record_through(setup,
                 [model](std::vector<double> points) { return model->traced->outputs(points); });
  return setup;
}

}  // namespace tercet
