#include "host/models/linear/review.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/refuse.hpp"
#include "host/stats/prior_review.hpp"

namespace tercet::linear {
namespace {

constexpr double notable_pull = 3;
constexpr double vague_width = 100;  // In posterior sds.

void review_coefficients(const Regression& model, Result& result) {
  const double sigma =
      model.noise.is_free() ? result.marginals[model.size()].q50 : model.noise.prior.center;
  std::pair<double, int> worst_pull = {0, 0};
  double log_width = 0;
  // Backwards, so that a constant predictor is blamed before the intercept.
  for (int j = model.size() - 1; j >= (model.shifts.empty() ? 0 : 1); --j) {
    const Marginal& marginal = result.marginals[j];
    const double sd =
        model.sds[j] / model.units[j] * (model.structure == Structure::conjugate ? sigma : 1);
    if (const auto other = model.other_priors.find(j); other != model.other_priors.end()) {
      if (other->second.kind == PriorKind::flat && model.structure != Structure::other &&
          marginal.sd > 1e-3 * sd)
        refuse(
            "the data do not determine {}, whose prior is flat: its predictor is a combination of "
            "others. Leave it out with --exclude.",
            model.names[j]);
    } else if (sd > 0) {
      worst_pull = std::max(worst_pull, {std::abs(marginal.mean - model.means[j]) / sd, j});
      log_width += std::log(sd / marginal.sd) / model.size();
    }
  }
  // The largest of many normal numbers is about sqrt(2 ln n).
  if (worst_pull.first > std::max(notable_pull, 1 + std::sqrt(2 * std::log(model.size())))) {
    result.notes.push_back(
        fmt::format("The data pull {} {:.1f} sd from the mean of its prior, so the answer depends "
                    "on that prior. Check that it suits the units.",
                    model.names[worst_pull.second], worst_pull.first));
  }
  const bool vague_noise = model.noise.is_inverse_gamma() && model.noise.shape < 0.1;
  if (!std::isnan(result.log_z) && (vague_noise || log_width > std::log(vague_width))) {
    result.notes.insert(
        result.notes.begin(),
        fmt::format("The prior of {} is so vague that ln Z follows its arbitrary width, and so do "
                    "Bayes factors against models that do not share it.",
                    vague_noise ? "sigma" : "the coefficients"));
  }
}

void review_noise(const Regression& model, Result& result) {
  const Prior& prior = model.noise.prior;
  if (!model.noise.is_free()) return;
  const Marginal& sigma = result.marginals[model.size()];
  if (model.is_tall()) {
    const auto freedom = static_cast<double>(model.rows - model.size());
    const double scatter = std::sqrt(model.least_squares() / freedom);
    if (sigma.q05 > scatter * (1 + 2 / std::sqrt(freedom))) {
      result.notes.push_back(
          fmt::format("The priors overrule the data: sigma is {:.3g}, where least squares leaves "
                      "{:.3g}. Check that they suit the units, or leave out --family.",
                      sigma.q50, scatter));
    }
  }
  // Zero bounds every sigma, so it is no edge that the prior has added.
  const double center = prior.natural(sigma.mean);
  if (prior.is_free() && (prior.value(prior.low) > 0 || prior.high - center < center - prior.low))
    review_edges({"sigma", prior}, model.size(), result);
}

}  // namespace

void review_fit(const Regression& model, Result& result) {
  if (model.size() >= model.rows) {
    result.notes.push_back(
        fmt::format("With {} coefficients and {} rows, sigma and each single coefficient depend "
                    "much on the priors.",
                    model.size(), model.rows));
  } else if (const double rank = result.statistic("rank"); rank < model.size()) {
    result.notes.push_back(
        fmt::format("The predictors are collinear or constant: the data fix only {} combinations "
                    "of the {} coefficients, and the priors the rest.",
                    rank, model.size()));
  }
  review_coefficients(model, result);
  review_noise(model, result);
}

}  // namespace tercet::linear
