#include "host/models/linear/general_form.hpp"

#include <algorithm>
#include <cmath>

#include "host/cpu/model_batch.hpp"
#include "host/models/linear/normal_posterior.hpp"
#include "host/models/linear/rough_fit.hpp"
#include "problems/linear/batch.hpp"
#include "problems/linear/lanes.hpp"

namespace tercet::linear {
namespace {

Parameterization parameterization_of(const Regression& model) {
  if (model.structure == Structure::other) return Parameterization::plain;
  return model.shrinkage.is_horseshoe ? Parameterization::horseshoe : Parameterization::whitened;
}

// Most draws from a vague inverse gamma overflow.
Prior noise_stand_in(const Regression& model) {
  if (model.noise.is_inverse_gamma())
    return exp_of(student(4, std::log(rough_sigma(model)), model.is_tall() ? 1 : 2));
  return model.noise.prior.kind == PriorKind::flat ? flat(0, rough_sigma(model), 0)
                                                   : model.noise.prior;
}

}  // namespace

int latent_count(const Regression& model) {
  return std::max<int>(
      (parameterization_of(model) == Parameterization::horseshoe ? 2 : 1) * model.size() + 2,
      model.x().rows);
}

double density_operations(const Regression& model) {
  return model.size() * (100 + 6.0 * model.x().rows);
}

std::vector<Parameter> latents_of(const Regression& model) {
  const Parameterization form = parameterization_of(model);
  std::vector<Parameter> latents;
  const auto add = [&](const std::string& name, const Prior& prior) {
    latents.push_back({.name = name, .prior = prior, .hidden = true});
  };
  for (int j = 0; j < model.size(); ++j) {
    const auto other = model.other_priors.find(j);
    if (form == Parameterization::whitened) {
      add(fmt::format("whitened coefficient {}", j + 1), normal(0, whitened_prior_sd));
    } else {
      add(model.names[j] + " (standardised)", other != model.other_priors.end() ? other->second
                                              : model.sds[j] > 0
                                                  ? normal(model.means[j], model.sds[j])
                                                  : normal(0, 1));
    }
  }
  for (int j = 0; form == Parameterization::horseshoe && j < model.size(); ++j)
    add("the local scale of " + model.names[j],
        model.sds[j] > 0 ? fixed_at(1) : half_student(1, 1));
  add("sigma", noise_stand_in(model));
  add(model.shrinkage.is_horseshoe ? "tau" : "lambda2",
      model.structure == Structure::shrinkage ? model.shrinkage.global.prior : fixed_at(1));
  return latents;
}

GeneralForm::GeneralForm(const Regression& model, ThreadPool& pool) : model(model) {
  for (const Parameter& latent : latents_of(model)) priors.push_back(latent.prior);
  const int size = model.size();
  const ConstBlock x = model.x();
  const auto append = [&](std::span<const double> values) {
    table.insert(table.end(), values.begin(), values.end());
  };
  formulas = {.table = nullptr,
              .count = size,
              .height = static_cast<int>(x.rows),
              .is_triangle = size <= x.rows,
              .is_lasso = model.structure == Structure::shrinkage && !model.shrinkage.is_horseshoe,
              .form = parameterization_of(model),
              .spectrum = {.singular = nullptr,
                           .projection = nullptr,
                           .axes = 0,
                           .rows = static_cast<double>(model.rows),
                           .least_squares = 0,
                           .is_conjugate = false},
              .noise = model.noise,
              .noise_stand_in = noise_stand_in(model),
              .slab_precision = model.shrinkage.slab_precision,
              .constant = model.noise.is_inverse_gamma() ? model.noise.log_norm() : 0};
  for (int j = 0; j < size; ++j) {
    append(x.column(j));
    formulas.is_triangle = formulas.is_triangle && squared_norm(x.column(j).subspan(j + 1)) == 0;
  }
  std::vector<double> sds = model.sds;
  std::optional<NormalPosterior> reference;
  if (formulas.form == Parameterization::whitened) {
    sds = fit_roughly(model).front().sds;
    formulas.spectrum = reference.emplace(model, sds, pool).spectrum();
    const Matrix axes = reference->axes(0, size);
    for (int k = 0; k < formulas.spectrum.axes; ++k) {
      for (int j = 0; j < size; ++j) table.push_back(axes(k, j));
    }
    for (int j = 0; j < size; ++j)
      formulas.constant += std::log(whitened_prior_sd) +
                           (model.sds[j] > 0 ? 0 : std::log(sds[j] / 2) + half_log_two_pi);
  }
  append(model.y());
  append(model.means);
  append(sds);
  for (const double sd : model.sds) table.push_back(sd > 0 ? 0 : 1);
  const auto axes = static_cast<std::size_t>(formulas.spectrum.axes);
  append({std::exchange(formulas.spectrum.singular, nullptr), axes});
  append({std::exchange(formulas.spectrum.projection, nullptr), axes});
  formulas.table = table.data();
}

std::unique_ptr<BatchFunction> GeneralForm::batch_function() const {
  return std::make_unique<ModelBatch<LaneModel>>(LaneModel{formulas}, priors);
}

void GeneralForm::record(std::span<const double> point, double* shown) const {
  thread_local std::vector<double> latents;
  latents.clear();
  auto next = point.begin();
  for (const Prior& prior : priors) latents.push_back(prior.is_free() ? *next++ : prior.center);
  const int axes = formulas.spectrum.axes;
  latents.resize(priors.size() + 2 * axes + 1);
  double* work = &latents[priors.size()];
  const Arrays<double> at = {latents.data(), work,    work + axes, shown,
                             nullptr,        nullptr, nullptr,     work + 2 * axes};
  formulas.place(LaneEngine{formulas}, at);
  write_shown(formulas, model.back_transform(), at, shown, 1, SoloTeam{});
}

}  // namespace tercet::linear
