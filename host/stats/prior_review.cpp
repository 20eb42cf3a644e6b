#include "host/stats/prior_review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "host/stats/edge_density.hpp"
#include "host/stats/some_names.hpp"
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

// Numbers of draws. They are primes, so as not to keep step with the chains.
constexpr i64 draws_for_edges = 16001;
constexpr i64 draws_for_ties = 4001;

struct Edge {
  bool upper;
  double value;
  bool is_near;  // A mode's centre lies within 2 sd of it.
  EdgeDensity density;

  // A flat stretch has 1, a normal whose peak is 1 sd inside 0.66, and a gamma of shape 2 has 0.4.
  bool is_piled() const { return density.beside > 0.75; }
  bool cuts() const { return density.at > 0.5; }
  const char* side() const { return upper ? "upper" : "lower"; }
};

// Whether the quantiles leave room for a high density at the edge. Most often they spare the draws.
bool may_be_high_at(double end, const Prior& prior, const Marginal& marginal) {
  const double low = prior.natural(marginal.q05);
  const double middle = prior.natural(marginal.q50);
  const double high = prior.natural(marginal.q95);
  const double least_peak = 0.45 / std::min(middle - low, high - middle);
  return 0.05 / (end == prior.high ? end - high : low - end) > 0.4 * least_peak;
}

// Of the draws that lie within `reach` of the edge.
EdgeDensity density_at(double end, double reach, const Prior& prior, int i, const Draws& draws) {
  PointCloud cloud = draws.cloud();
  cloud.parameters = {cloud.parameters[i]};
  std::vector<double> distances;
  for (const double value : cloud.fetch(list_of(spread_rows(cloud, draws_for_edges)))) {
    const double distance = std::abs(prior.natural(value) - end);
    if (distance < reach) distances.push_back(distance);
  }
  return edge_density(std::move(distances));
}

// The edge that weighs most on a mode that matters.
std::optional<Edge> closest_edge(const Prior& prior, int i, const Result& result) {
  constexpr double mode_sds = 5;
  const bool is_alone = result.modes.size() == 1;
  const auto rank = [](const Edge& edge) {
    return std::tuple(edge.is_piled(), edge.is_near, edge.density.beside);
  };
  std::optional<Edge> closest;
  for (const Mode& mode : result.modes) {
    if (prior.periodic || mode.weight < 0.1) continue;
    const double sd = prior.logarithmic ? mode.sd[i] / mode.center[i] : mode.sd[i];
    for (const double end : {prior.low, prior.high}) {
      const double gap = std::abs(prior.natural(mode.center[i]) - end);
      Edge edge = {end == prior.high, prior.value(end), gap < 2 * sd, {}};
      if (is_alone ? may_be_high_at(end, prior, result.marginals[i]) : gap < mode_sds * sd) {
        const double reach = is_alone ? infinity() : gap + mode_sds * sd;
        edge.density = density_at(end, reach, prior, i, result.draws);
      }
      if (!closest || rank(edge) > rank(*closest)) closest = edge;
    }
  }
  return closest;
}

// Gathers what there is to say of each parameter, so that one note serves all that are alike.
class EdgeReview {
 public:
  explicit EdgeReview(Result& result) : result_(result) {}

  void add(const Parameter& parameter, int i) {
    if (is_pulled_too_far(parameter, i)) return;
    const std::optional<Edge> edge = closest_edge(parameter.prior, i, result_);
    if (!edge) return;
    const bool ends_domain =
        edge->value == (edge->upper ? parameter.domain.high : parameter.domain.low);
    const bool fails =
        parameter.scaled_from_data && !ends_domain && (edge->is_near || edge->is_piled());
    if (fails || edge->is_piled()) result_.at_prior_edge.push_back(parameter.name);
    const std::string place =
        fmt::format("the {} edge of the prior, {:.6g}", edge->side(), edge->value);
    if (fails) {
      result_.findings.push_back(
          {Rule::prior_edge,
           parameter.name,
           result_.marginals[i].mean,
           edge->value,
           {},
           {edge->side(), edge->is_piled() ? "piled against" : "cut off by"}});
    } else if (edge->is_piled()) {
      say(parameter.name,
          "piled against " + place +
              (ends_domain ? ": quote a limit."
                           : ". If values beyond it are possible, widen the prior. If not, quote "
                             "a limit."));
    } else if (edge->cuts() && !ends_domain && edge->value != 0) {
      // Zero is seldom a choice.
      say(parameter.name, fmt::format("cut off by {}, so the result depends on that edge.", place));
    }
  }

  void write_notes() {
    if (!pulled_.empty()) {
      result_.notes.push_back(
          pulled_.size() == 1
              ? fmt::format("The data pull {} {:.1f} sd from the mean of its prior.", pulled_[0],
                            farthest_pull_)
              : fmt::format("The data pull {} up to {:.1f} sd from the means of their priors.",
                            some_names(pulled_), farthest_pull_));
    }
    for (const auto& [text, names] : remarks_) {
      result_.notes.push_back(
          fmt::format("{} {} {}", some_names(names), names.size() > 1 ? "are" : "is", text));
    }
  }

 private:
  // Says whether that is a finding.
  bool is_pulled_too_far(const Parameter& parameter, int i) {
    constexpr double most_pull = 3;
    const Prior& prior = parameter.prior;
    if (prior.kind != PriorKind::normal || prior.center < prior.low || prior.center > prior.high)
      return false;
    const double pull =
        std::abs(prior.natural(result_.marginals[i].q50) - prior.center) / prior.scale;
    if (!(pull > most_pull)) return false;
    if (parameter.scaled_from_data) {
      result_.findings.push_back({Rule::prior_pull, parameter.name, pull, most_pull});
      return true;
    }
    // The largest of n normal numbers is about sqrt(2 ln n).
    if (pull > 1 + std::sqrt(2 * std::log(result_.marginals.size()))) {
      pulled_.push_back(parameter.name);
      farthest_pull_ = std::max(farthest_pull_, pull);
    }
    return false;
  }

  void say(const std::string& name, const std::string& text) { remarks_[text].push_back(name); }

  Result& result_;
  std::map<std::string, std::vector<std::string>> remarks_;  // With the names that share each.
  std::vector<std::string> pulled_;
  double farthest_pull_ = 0;
};

// Groups of parameters that lie on a thin ridge which only their priors end. A high correlation
// alone does not show that: a line's intercept and slope may have one, and both be well known.
std::vector<std::vector<std::string>> tied_groups(const Target& target, const Result& result) {
  constexpr int most_parameters = 30;
  constexpr double least_share_of_prior = 0.5;
  if (target.dim() > most_parameters || result.modes.size() > 1) return {};
  const Draws some = result.draws.take(list_of(spread_rows(result.draws.cloud(), draws_for_ties)));
  const auto correlation = [&](int i, int j) {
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
    return xy / std::sqrt(xx) / std::sqrt(yy);
  };
  std::vector<std::vector<std::string>> groups;
  std::vector<bool> is_taken(target.dim());
  for (int i = 0; i < target.dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    const auto unit = [&](double value) { return prior.to_unit(prior.natural(value)); };
    if (is_taken[i] || target.parameters[i].hidden || prior.kind == PriorKind::flat ||
        !(unit(result.marginals[i].q95) - unit(result.marginals[i].q05) > least_share_of_prior))
      continue;
    std::vector<std::string> group;
    for (int j = 0; j < target.dim(); ++j) {
      if (target.parameters[j].hidden || !(std::abs(correlation(i, j)) > 0.99)) continue;
      group.push_back(target.parameters[j].name);
      is_taken[j] = true;
    }
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

void note_unconstrained(const Target& target, Result& result) {
  std::vector<std::string> loose = result.unconstrained;
  for (const std::vector<std::string>& group : tied_groups(target, result)) {
    result.notes.push_back(fmt::format(
        "The data fix {} only in combination, so the interval of each depends on the priors.",
        some_names(group)));
    for (const std::string& name : group) std::erase(loose, name);
  }
  if (loose.empty()) return;
  result.notes.push_back(fmt::format(
      "The data add little to the prior{} of {}: the posterior has about the same quantiles.",
      loose.size() > 1 ? "s" : "", some_names(loose)));
}

}  // namespace

void review_edges(const Parameter& parameter, int i, Result& result) {
  EdgeReview edges(result);
  edges.add(parameter, i);
  edges.write_notes();
}

void review_priors(const Target& target, Result& result) {
  EdgeReview edges(result);
  for (int i = 0; i < target.dim(); ++i) {
    const Parameter& parameter = target.parameters[i];
    if (parameter.hidden) continue;
    if (parameter.scaled_from_data && !parameter.remark.empty())
      result.notes.push_back(parameter.remark);
    if (is_unconstrained(parameter.prior, result.marginals[i], result.modes.front(), i)) {
      result.unconstrained.push_back(parameter.name);
    } else {
      edges.add(parameter, i);
    }
  }
  edges.write_notes();
  note_unconstrained(target, result);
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
