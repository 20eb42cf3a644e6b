#include "host/stats/prior_review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/stats/strata.hpp"

namespace tercet {
namespace {

// The posterior's quantiles are the prior's, and no narrow mode hides between them.
bool is_unconstrained(const Prior& prior, const Marginal& marginal, const Mode& mode, int i) {
  if (prior.kind == PriorKind::flat || (mode.weight > 0.05 && mode.sd[i] < 0.5 * marginal.sd))
    return false;
  const auto from_middle = [&](double value) {
    return std::abs(prior.to_unit(prior.natural(value)) - 0.5);
  };
  if (prior.periodic) return marginal.q95 - marginal.q05 > 0.87 * prior.scale;
  return from_middle(marginal.q05) > 0.4 && from_middle(marginal.q95) > 0.4 &&
         from_middle(marginal.q50) < 0.12 && from_middle(marginal.q05) < 0.48 &&
         from_middle(marginal.q95) < 0.48;
}

struct Edge {
  bool upper;
  double value;
};

// A half-normal has its centre 1.3 sd from the edge, and a flat stretch 1.7 sd.
std::optional<Edge> piled_edge(const Parameter& parameter, int i, const Result& result) {
  const Prior& prior = parameter.prior;
  if (prior.periodic) return std::nullopt;
  for (const Mode& mode : result.modes) {
    if (mode.weight < 0.1) continue;
    const double center = prior.natural(mode.center[i]);
    const double sd = prior.logarithmic ? mode.sd[i] / mode.center[i] : mode.sd[i];
    const bool upper = prior.high - center < center - prior.low;
    const double edge = upper ? prior.high : prior.low;
    if (std::abs(center - edge) < 2 * sd) return Edge{upper, prior.value(edge)};
  }
  return std::nullopt;
}

// Within one mode, a correlation this close to 1 means that the data fix only a combination.
void note_ties(const Target& target, Result& result) {
  constexpr int most_parameters = 30;
  if (target.dim() > most_parameters || result.modes.size() > 1) return;
  const Draws some = result.draws.take(list_of(spread_rows(result.draws.cloud(), 4001)));
  for (int i = 0; i < target.dim(); ++i) {
    for (int j = 0; j < i; ++j) {
      if (target.parameters[i].hidden || target.parameters[j].hidden) continue;
      double xx = 0;
      double xy = 0;
      double yy = 0;
      for (i64 k = 0; k < some.count(); ++k) {
        const double x = some.column(i)[k] - result.marginals[i].mean;
        const double y = some.column(j)[k] - result.marginals[j].mean;
        xx += x * x;
        xy += x * y;
        yy += y * y;
      }
      const double correlation = xy / std::sqrt(xx) / std::sqrt(yy);
      if (!(std::abs(correlation) > 0.99)) continue;
      result.notes.push_back(
          fmt::format("The data fix only a combination of {} and {} (correlation {:.3f}).",
                      target.parameters[j].name, target.parameters[i].name, correlation));
    }
  }
}

}  // namespace

void review_edges(const Parameter& parameter, int i, Result& result) {
  const Prior& prior = parameter.prior;

  if (prior.kind == PriorKind::normal) {
    const double pull =
        std::abs(prior.natural(result.marginals[i].q50) - prior.center) / prior.scale;
    if (pull > 3 && prior.center >= prior.low && prior.center <= prior.high) {
      if (parameter.scaled_from_data)
        return result.findings.push_back({Rule::prior_pull, parameter.name, pull, 3});
      result.notes.push_back(fmt::format("The data pull {} {:.1f} sd from the mean of its prior.",
                                         parameter.name, pull));
    }
  }
  const std::optional<Edge> edge = piled_edge(parameter, i, result);
  if (!edge) return;
  result.at_prior_edge.push_back(parameter.name);
  const std::string text =
      fmt::format("{} is piled against the {} edge of its prior, {:.6g}", parameter.name,
                  edge->upper ? "upper" : "lower", edge->value);
  if (edge->value == (edge->upper ? parameter.domain.high : parameter.domain.low)) {
    result.notes.push_back(text + ": read it as a limit.");
  } else if (parameter.scaled_from_data) {
    result.findings.push_back({Rule::prior_edge,
                               parameter.name,
                               result.marginals[i].mean,
                               edge->value,
                               {},
                               {edge->upper ? "upper" : "lower"}});
  } else {
    result.notes.push_back(text + ", so the result depends on that edge.");
  }
}

void review_priors(const Target& target, Result& result) {
  for (int i = 0; i < target.dim(); ++i) {
    const Parameter& parameter = target.parameters[i];
    if (parameter.hidden) continue;
    if (parameter.scaled_from_data && !parameter.remark.empty())
      result.notes.push_back(parameter.remark);
    if (is_unconstrained(parameter.prior, result.marginals[i], result.modes.front(), i)) {
      result.unconstrained.push_back(parameter.name);
    } else {
      review_edges(parameter, i, result);
    }
  }
  if (!result.unconstrained.empty()) {
    result.notes.push_back(
        fmt::format("The data leave {} unconstrained: the posterior is the prior.",
                    fmt::join(result.unconstrained, ", ")));
  }
  note_ties(target, result);
}

void review_scaled_edges(const Target& target, Result& result) {
  for (int i = 0; i < target.dim(); ++i) {
    const Parameter& parameter = target.parameters[i];
    if (parameter.scaled_from_data && parameter.prior.kind == PriorKind::uniform &&
        std::ranges::count(result.at_prior_edge, parameter.name) == 0 &&
        !is_unconstrained(parameter.prior, result.marginals[i], result.modes.front(), i))
      review_edges(parameter, i, result);
  }
}

std::optional<Finding> judge_crushing(const Parameter& parameter, const Marginal& marginal) {
  // A normal that peaks at the edge has its mean 1.32 sd inside, and one far beyond it 1 sd.
  constexpr double most_sds = 1.4;
  // A broader posterior leans on an edge by chance.
  constexpr double most_share_of_range = 0.25;
  const Prior& prior = parameter.prior;
  if (prior.kind != PriorKind::uniform) return std::nullopt;
  const bool upper = prior.high - marginal.mean < marginal.mean - prior.low;
  const double edge = upper ? prior.high : prior.low;
  const double extent = std::abs((upper ? marginal.q05 : marginal.q95) - edge);
  if (edge == (upper ? parameter.domain.high : parameter.domain.low) ||
      std::abs(marginal.mean - edge) > most_sds * marginal.sd ||
      extent > most_share_of_range * (prior.high - prior.low))
    return std::nullopt;
  return Finding{Rule::crushed_prior,     parameter.name,
                 marginal.mean,           edge,
                 {prior.low, prior.high}, {upper ? "upper" : "lower"}};
}

}  // namespace tercet
