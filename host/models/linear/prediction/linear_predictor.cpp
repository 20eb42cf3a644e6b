#include "host/models/linear/prediction/linear_predictor.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/models/linear/prediction/new_rows.hpp"
#include "host/models/linear/priors.hpp"
#include "host/models/linear/setup.hpp"
#include "host/models/prediction/variates.hpp"

namespace tercet {
namespace {

// A column of the draws, or else a fixed value.
struct Sampled {
  int column = -1;
  double fixed = 0;

  double at(const double* point) const { return column >= 0 ? point[column] : fixed; }
};

// The coefficients, and then sigma.
std::vector<Sampled> find_sampled(const RunRecord& run, const linear::Dataset& data,
                                  const linear::PriorChoices& choices) {
  std::unordered_map<std::string, int> columns;
  for (const std::string& name : run.names) columns.emplace(name, columns.size());
  std::vector<Sampled> all;
  const auto add = [&](const std::string& name, const std::optional<Prior>& prior) {
    if (columns.contains(name)) return all.push_back({columns[name]});
    if (!prior || prior->is_free()) refuse_other_data(run.data.file);
    all.push_back({-1, prior->center});
  };
  const auto add_coefficient = [&](const std::string& name) {
    add("beta[" + name + ']', choices.each.contains(name) ? choices.each.at(name) : choices.all);
  };
  if (data.has_intercept) add_coefficient("intercept");
  std::ranges::for_each(data.names, add_coefficient);
  add("sigma", choices.noise ? std::optional(choices.noise->prior) : std::nullopt);
  return all;
}

// Of a matrix, whose predictors are named x1, x2 and so on by their place.
std::vector<linear::Coding> codings_by_place(const linear::Dataset& data) {
  std::vector<linear::Coding> codings = {{"y", 0}};
  for (const std::string& name : data.names)
    codings.push_back({"", std::stoul(name.substr(1)) - 1});
  return codings;
}

double draw_scale(const linear::ScalePrior& scale, Random& random) {
  if (!scale.is_inverse_gamma()) return quantile_of(scale.prior, random.uniform());
  return std::sqrt(draw_from({LawKind::inverse_gamma, 0, scale.scale, scale.shape}, random));
}

// See kernels/gibbs/shrinkage.hpp.
double draw_shrunk(const linear::Shrinkage& shrinkage, double global, Random& random) {
  if (!shrinkage.is_horseshoe)
    return draw_from({LawKind::laplace, 0, 1 / std::sqrt(global)}, random);
  const double sd = global * draw_from({LawKind::student, 0, 1, 1}, random);
  return random.normal_pair().sine / std::sqrt(1 / (sd * sd) + shrinkage.slab_precision);
}

PriorSampler prior_sampler(const std::shared_ptr<const linear::Regression>& model) {
  if (model->noise.prior.kind == PriorKind::flat) refuse_improper("sigma");
  for (const auto& [j, prior] : model->other_priors) {
    if (prior.kind == PriorKind::flat) refuse_improper(model->names[j]);
  }
  return [model](Random& random, double* point) {
    const double sigma = draw_scale(model->noise, random);
    const double global = draw_scale(model->shrinkage.global, random);
    const double unit = model->structure == linear::Structure::conjugate ? sigma : 1;
    std::vector<double> coefficients(model->size());
    for (int j = 0; j < model->size(); ++j) {
      const auto other = model->other_priors.find(j);
      coefficients[j] =
          other != model->other_priors.end() ? quantile_of(other->second, random.uniform())
          : model->sds[j] > 0 ? model->means[j] + unit * model->sds[j] * random.normal_pair().sine
                              : draw_shrunk(model->shrinkage, global, random);
    }
    model->back_transform().write(coefficients.data(), sigma, global, point, 1, SoloTeam{});
    return 0.0;
  };
}

}  // namespace

Predictor linear_predictor(const RunRecord& run, ModelRequest fitted, const ModelRequest* fresh) {
  fitted.needs_pointwise = fresh == nullptr;
  std::vector<linear::Coding> codings;
  const auto data = std::make_shared<linear::Dataset>(read_dataset(fitted, &codings));
  if (data->inputs_hash != run.data.inputs_hash) refuse_other_data(fitted.data_file);
  if (codings.empty()) codings = codings_by_place(*data);
  const linear::PriorChoices choices = parse_linear_priors(fitted.priors, fitted.linear.family);
  const std::vector<Sampled> sampled = find_sampled(run, *data, choices);
  Predictor predictor;
  std::vector<double> given = std::move(data->given_rows);
  if (fresh != nullptr)
    given = linear::read_new_rows(*fresh, codings, data->has_intercept, predictor.notes);

  const i64 size = std::ssize(sampled) - 1;
  const i64 rows = std::ssize(given) / (size + 1);
  std::vector<double> observed(rows);
  for (i64 i = 0; i < rows; ++i) observed[i] = given[i * (size + 1) + size];
  if (std::ranges::all_of(observed, [](double y) { return std::isnan(y); })) observed.clear();
  predictor.responses.push_back(
      response_of(codings[0].name.empty() ? "y" : codings[0].name, rows, std::move(observed)));
  predictor.simulate = [given = std::move(given), sampled, size, rows,
                        dim = std::ssize(run.names)](const DrawBlock& block) {
    const i64 count = std::ssize(block.randoms);
    linear::Matrix coefficients(size, count);
    for (i64 k = 0; k < count; ++k) {
      for (i64 j = 0; j < size; ++j) coefficients(j, k) = sampled[j].at(block.points + k * dim);
    }
    const linear::Block values = {block.values, rows, count, rows};
    linear::multiply_transposed({given.data(), size, rows, size + 1}, coefficients.all(), values);
    std::vector<double> noise(rows);
    for (i64 k = 0; k < count; ++k) {
      block.randoms[k].fill_normal(noise.data(), static_cast<int>(rows));
      linear::add_multiple(sampled.back().at(block.points + k * dim), noise, values.column(k));
    }
  };
  predictor.prior = [data, choices, options = fitted.linear, stated = run.priors] {
    const auto model = std::make_shared<const linear::Regression>(
        linear::make_regression(*data, options, choices));
    if (!std::ranges::is_permutation(state_priors(*model, choices), stated))
      refuse("the run's priors cannot be set up again from its summary. Run it again with --out.");
    return prior_sampler(model);
  };
  return predictor;
}

}  // namespace tercet
