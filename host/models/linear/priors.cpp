#include "host/models/linear/priors.hpp"

#include <cmath>

#include "host/base/prior_text.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet {
namespace {

using linear::Family;

Prior parse_positive(std::string_view text) {
  const Prior prior = parse_prior(text, {"", fixed_at(0), {0, infinity()}});
  if (prior.is_free() ? prior.periodic : !(prior.center >= 1e-50 && prior.center <= 1e50))
    refuse("it must be positive, from 1e-50 to 1e50, and cannot be periodic.");
  return prior;
}

// An inverse gamma has the arguments of the gamma that its inverse follows.
linear::ScalePrior parse_variance(std::string_view text) {
  const std::string form = table::name_key(text.substr(0, text.find('(')));
  if (text.find('(') == text.npos && form != "flat")
    return {fixed_at(std::sqrt(parse_positive(text).center))};
  if (form != "invgamma" && form != "inversegamma")
    refuse("sigma2 takes invgamma(shape,scale) or a number. Give other priors to sigma.");
  const Prior inverse = parse_positive("gamma" + std::string(text.substr(text.find('('))));
  return {.shape = inverse.shape, .scale = inverse.shape / inverse.scale};
}

template <class T>
void set_once(std::optional<T>& field, const T& value) {
  if (field) refuse("it already has one. Keep one of them.");
  field = value;
}

void apply(std::string_view text, Family family, linear::PriorChoices& choices) {
  // The name of an indicator holds an equals sign too.
  const std::size_t equals = text.rfind('=');
  if (equals == text.npos) refuse("write NAME=PRIOR, such as 'beta=normal(0,10)'.");
  const std::string_view name = table::trim(text.substr(0, equals));
  const std::string_view form = table::trim(text.substr(equals + 1));
  const std::string_view global = family == Family::lasso       ? "lambda2"
                                  : family == Family::horseshoe ? "tau"
                                                                : "";
  const std::string_view scale = family == Family::conjugate   ? "scale"
                                 : family == Family::horseshoe ? "slab"
                                                               : "";
  if (name == "beta") {
    set_once(choices.all, parse_prior(form, {"", fixed_at(0)}));
  } else if (name.starts_with("beta[") && name.ends_with(']')) {
    if (!choices.each.emplace(name.substr(5, name.size() - 6), parse_prior(form, {"", fixed_at(0)}))
             .second)
      refuse("it already has one. Keep one of them.");
  } else if (name == "sigma" || name == "sigma2" || name == "sigma^2") {
    if (name == "sigma" && table::name_key(form).starts_with("inv"))
      refuse("an inverse gamma is for the variance. Write sigma2={}.", form);
    set_once(choices.noise,
             name == "sigma" ? linear::ScalePrior{parse_positive(form)} : parse_variance(form));
  } else if (!name.empty() && name == global) {
    set_once(choices.global, parse_positive(form));
    if (choices.global->kind == PriorKind::flat)
      refuse("under a flat prior there may be no posterior. Give a range.");
  } else if (!name.empty() && name == scale) {
    if (parse_positive(form).is_free()) refuse("{} is a constant. Give a number.", name);
    set_once(choices.scale, parse_positive(form).center);
  } else {
    refuse(
        "this family has no parameter '{}'. Choose one of beta, beta[COLUMN], sigma, "
        "sigma2{}{}{}{}.",
        name, global.empty() ? "" : ", ", global, scale.empty() ? "" : ", ", scale);
  }
}

std::string usual_prior(const linear::Regression& model) {
  const std::string_view unit = model.allows_for_collinearity
                                    ? " per sd of the predictor given the others"
                                : model.is_standardized ? " per sd of the predictor"
                                                        : "";
  if (model.structure == linear::Structure::conjugate)
    return fmt::format("normal(0, {} sigma)", model.usual_sd);
  if (model.structure != linear::Structure::shrinkage)
    return fmt::format("normal(0, {:.6g}){}", model.usual_sd, unit);
  if (!model.shrinkage.is_horseshoe) return fmt::format("laplace(0, 1 / sqrt(lambda2)){}", unit);
  return fmt::format("horseshoe(tau, slab {:.6g}){}", 1 / std::sqrt(model.shrinkage.slab_precision),
                     unit);
}

}  // namespace

linear::PriorChoices parse_linear_priors(std::span<const std::string> texts, Family family) {
  linear::PriorChoices choices;
  for (const std::string& text : texts) {
    try {
      apply(text, family, choices);
    } catch (const InputError& error) {
      refuse("--prior '{}': {}", text, error.what());
    }
  }
  return choices;
}

std::vector<std::pair<std::string, std::string>> state_priors(const linear::Regression& model,
                                                              const linear::PriorChoices& choices) {
  std::vector<std::pair<std::string, std::string>> stated = {
      {"beta", choices.all ? format_prior(*choices.all) : usual_prior(model)}};
  if (model.has_unshrunk_intercept || !model.shifts.empty()) {
    const std::string prior = model.has_unshrunk_intercept
                                  ? fmt::format("normal({}, {:.6g})", model.means[0], model.sds[0])
                                  : "as beta";
    stated.emplace_back("beta[intercept]", prior + " at the predictors' means");
  }
  for (const auto& [name, prior] : choices.each)
    stated.emplace_back("beta[" + name + ']', format_prior(prior));
  if (model.noise.is_inverse_gamma()) {
    stated.emplace_back("sigma2",
                        fmt::format("invgamma({}, {:.15g})", model.noise.shape, model.noise.scale));
  } else {
    stated.emplace_back("sigma", format_prior(model.noise.prior));
  }
  if (model.structure == linear::Structure::shrinkage)
    stated.emplace_back(model.shrinkage.is_horseshoe ? "tau" : "lambda2",
                        format_prior(model.shrinkage.global.prior));
  return stated;
}

}  // namespace tercet
