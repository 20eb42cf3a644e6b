#include "host/stats/agreement.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

namespace tercet {
namespace {

// With fewer effective draws, a mean of a skewed feature is too far from normal to be tested.
constexpr double least_compared_ess = 100;

// Chains are worth far fewer, so more weighted draws would make no comparison sharper.
constexpr i64 most_compared_draws = 1 << 16;

// A coordinate in robust sds from its median, levelling off at 5 so that every moment exists.
class Score {
 public:
  explicit Score(const std::vector<double>& some)
      : middle_(quantile_of(some, 0.5)),
        inverse_(2 / (quantile_of(some, 0.84) - quantile_of(some, 0.16) + 1e-300)) {}

  double operator()(double value, double level = 5) const {
    const double z = std::clamp((value - middle_) * inverse_, -1e100, 1e100);
    return z / std::sqrt(1 + z * z / (level * level));
  }

 private:
  double middle_;
  double inverse_;
};

std::vector<double> some_of(std::span<const double> values) {
  std::vector<double> some;
  const std::size_t stride = (values.size() / 500) | 1;
  for (std::size_t k = 0; k < values.size(); k += stride) some.push_back(values[k]);
  return some;
}

// The natural values, up to a shift and a scale. A far tail of a logit is no tail of the parameter.
std::vector<double> with_bounds(const Prior& prior, std::vector<double> values) {
  if (prior.periodic || !(prior.has_low() || prior.has_high())) return values;
  const bool has_both = prior.has_low() && prior.has_high();
  for (double& u : values) u = has_both ? 1 / (1 + std::exp(-u)) : std::exp(std::min(u, 300.0));
  return values;
}

struct Mean {
  double value;
  double variance;
  double spread;  // The variance of one draw.
};

// Some rows of a sample, in independent groups.
struct Selection {
  const Particles* particles = nullptr;
  std::vector<i64> rows = {};
  std::vector<double> weights = {};
  std::vector<int> ends = {};  // Of the groups.

  void add(i64 row, double weight, bool joins_group) {
    rows.push_back(row);
    weights.push_back(weight);
    if (!joins_group || ends.empty()) ends.push_back(0);
    ends.back() = static_cast<int>(rows.size());
  }

  double kish_ess() const {
    return std::pow(std::reduce(weights.begin(), weights.end()), 2) /
           std::inner_product(weights.begin(), weights.end(), weights.begin(), 1e-300);
  }

  std::vector<double> column(int i) const {
    std::vector<double> values(rows.size());
    for (std::size_t k = 0; k < rows.size(); ++k) values[k] = particles->row(rows[k])[i];
    return values;
  }

  // By the delta method for a ratio of sums over groups.
  template <class Feature>
  Mean mean(const std::vector<double>& values, const Feature& feature) const {
    double total = 0;
    double sum = 0;
    double squares = 0;
    double products = 0;
    double weight_squares = 0;
    double second_moment = 0;
    for (int k = 0; const int end : ends) {
      double own = 0;
      double weight = 0;
      for (; k < end; ++k) {
        const double each = feature(values[k]);
        own += weights[k] * each;
        second_moment += weights[k] * each * each;
        weight += weights[k];
      }
      total += weight;
      sum += own;
      squares += own * own;
      products += own * weight;
      weight_squares += weight * weight;
    }
    const double value = sum / total;
    const auto groups = static_cast<double>(ends.size());
    return {value,
            std::max(0.0, squares - value * (2 * products - value * weight_squares)) /
                (total * total) * groups / std::max(groups - 1, 1.0),
            second_moment / total - value * value};
  }
};

struct PartSamples {
  Selection weighted;
  Selection chains;
  Selection weighed_chains;  // Those whose draws have a log ratio.
  double share_of_draws = 0;
};

std::map<int, PartSamples> by_part(const WeightedParticles& weighted,
                                   const ChainParticles& chains) {
  std::map<int, PartSamples> parts;
  const auto part_of = [&](int label) -> PartSamples& {
    return parts
        .try_emplace(label,
                     PartSamples{{&weighted.particles}, {&chains.particles}, {&chains.particles}})
        .first->second;
  };
  const i64 count = std::min(weighted.particles.size(), most_compared_draws);
  const double log_total = weighted.log_total + std::log(1.0 * count / weighted.particles.size());
  for (i64 k = 0; k < count; ++k) {
    PartSamples& part = part_of(weighted.particles.label(k));
    part.share_of_draws += 1.0 / count;
    const double weight = std::exp(weighted.particles.at(k, ParticleRow::log_ratio) - log_total);
    if (weight > 1e-100) part.weighted.add(k, weight, false);
  }
  for (i64 k = 0; k < chains.particles.size(); ++k) {
    PartSamples& part = part_of(chains.particles.label(k));
    const auto add_to = [&](Selection& own, double weight) {
      own.add(k, weight, !own.rows.empty() && chains.chain[own.rows.back()] == chains.chain[k]);
    };
    add_to(part.chains, 1);
    if (!std::isnan(chains.particles.at(k, ParticleRow::log_ratio)))
      add_to(part.weighed_chains, chains.strata.empty() ? 1 : chains.strata[k]);
  }
  parts.erase(-1);
  return parts;
}

class Comparison {
 public:
  Comparison(double comparisons, std::span<const std::string> names)
      : comparisons_(comparisons), names_(names) {}

  void compare_coordinate(const PartSamples& part, const Prior& prior, int i) {
    std::vector<double> of_weighted = with_bounds(prior, part.weighted.column(i));
    std::vector<double> of_chains = with_bounds(prior, part.chains.column(i));
    const Score score(some_of(of_chains));
    const auto both = [&](const auto& feature) {
      return std::pair(part.weighted.mean(of_weighted, feature),
                       part.chains.mean(of_chains, feature));
    };
    // A thin tail can hold much of the variance.
    const auto variances = both([&](double value) { return std::pow(score(value, 15), 2); });
    note("width", names_[i], variances, part.chains);
    for (std::vector<double>* values : {&of_weighted, &of_chains})
      std::ranges::transform(*values, values->begin(), score);
    const auto means = both([](double s) { return s; });
    const auto widths = both([](double s) { return s * s; });
    note("mean", names_[i], means, part.chains);
    note("width", names_[i], widths, part.chains);
    // A sample that has no draw in a tail quotes no error there, so both take at least the binomial
    // error of the larger share.
    const double sizes =
        means.first.variance / widths.first.value + means.second.variance / widths.second.value;
    for (const auto& [side, edge] : {std::pair(1, 1.9), {-1, 1.9}, {0, 2.7}}) {
      auto shares = both([side = side, edge = edge](double s) {
        return (side == 0 ? std::abs(s) : side * s) > edge ? 1.0 : 0.0;
      });
      const double least = std::max(shares.first.value, shares.second.value) * sizes;
      shares.first.variance = std::max(shares.first.variance, least - shares.second.variance);
      note("tail", names_[i], shares, part.chains);
    }
  }

  // Bridge sampling (Meng and Wong 1996) gives the importance estimate of Z times the ratio of the
  // two means of 1 / (1 + w / c).
  void compare_evidence(const PartSamples& part) {
    if (std::ssize(part.weighed_chains.rows) < least_compared_ess) return;
    const int field = part.chains.particles->dim + ParticleRow::log_ratio;
    const std::vector<double> of_chains = part.weighed_chains.column(field);
    const auto bridge = [level = quantile_of(some_of(of_chains), 0.5)](double log_ratio) {
      return 1 / (1 + std::exp(log_ratio - level));
    };
    std::pair means = {part.weighted.mean(part.weighted.column(field), bridge),
                       part.weighed_chains.mean(of_chains, bridge)};
    means.first.variance += 1e-8;  // Weights that are all equal differ only by rounding.
    note("evidence", "", means, part.weighed_chains);
  }

  std::optional<Finding> worst;

 private:
  void note(const char* figure, const std::string& name, const std::pair<Mean, Mean>& means,
            const Selection& chains) {
    const auto& [one, other] = means;
    if (std::pow(one.value - other.value, 2) < 9 * (one.variance + other.variance)) return;
    // Chains that have not visited a rare tail scatter less than independent draws would.
    const double variance =
        one.variance + std::max(other.variance, one.spread / chains.kish_ess()) + 1e-20;
    const double errors = std::abs(one.value - other.value) / std::sqrt(variance);
    // Welch and Satterthwaite's degrees of freedom.
    const double groups = chains.ends.size() * std::pow(variance / (other.variance + 1e-20), 2);
    const double limit = allowed_errors_for(comparisons_, groups);
    if (errors > limit && (!worst || errors / limit > worst->value / worst->limit))
      worst = {Rule::methods_disagree, name, errors, limit, {}, {figure}};
  }

  double comparisons_;
  std::span<const std::string> names_;
};

std::vector<Estimate> shares_in(const Selection& all, int labels) {
  const std::vector<double> own = all.column(all.particles->dim + ParticleRow::label);
  std::vector<Estimate> shares(labels);
  for (int label = 0; label < labels; ++label) {
    const Mean share = all.mean(own, [&](double each) { return each == label ? 1.0 : 0.0; });
    shares[label] = {share.value, std::sqrt(share.variance)};
  }
  return shares;
}

}  // namespace

std::vector<Estimate> part_shares(const WeightedParticles& weighted, int labels) {
  Selection all = {&weighted.particles};
  for (i64 k = 0; k < weighted.particles.size(); ++k)
    all.add(k, std::exp(weighted.particles.at(k, ParticleRow::log_ratio) - weighted.log_total),
            false);
  return shares_in(all, labels);
}

std::vector<Estimate> part_shares(const ChainParticles& chains, int labels) {
  Selection all = {&chains.particles};
  for (i64 k = 0; k < chains.particles.size(); ++k)
    all.add(k, 1, k > 0 && chains.chain[k] == chains.chain[k - 1]);
  return shares_in(all, labels);
}

double allowed_errors_for(double comparisons, double groups) {
  const double z = -normal_quantile(0.5 / comparisons);
  return z * (1 + (z * z + 1) / (4 * std::max(groups - 1, 3.0)));  // Student's t, to first order.
}

std::optional<Finding> find_disagreement(const WeightedParticles& weighted,
                                         const ChainParticles& chains, const Prior* priors,
                                         std::span<const std::string> names, double false_alarms) {
  const int dim = weighted.particles.dim;
  const std::map<int, PartSamples> parts = by_part(weighted, chains);
  Comparison comparison(static_cast<double>(parts.size()) * (6 * dim + 1) / false_alarms, names);
  for (const auto& [label, part] : parts) {
    if (std::ssize(part.chains.rows) < least_compared_ess || part.chains.ends.size() < 8) continue;
    if (part.weighted.kish_ess() >= least_compared_ess) {
      for (int i = 0; i < dim; ++i) comparison.compare_coordinate(part, priors[i], i);
      comparison.compare_evidence(part);
    } else if (!part.weighed_chains.rows.empty()) {
      // The typical weight at the chains' draws bounds the part's share from above.
      const std::vector<double> log_ratios =
          part.weighed_chains.column(dim + ParticleRow::log_ratio);
      const double most = std::exp(quantile_of(log_ratios, 0.5) - weighted.log_total) *
                          part.share_of_draws * weighted.particles.size();
      const double drawn = std::reduce(part.weighted.weights.begin(), part.weighted.weights.end());
      if (most > 2e-3 && most > 10 * drawn)
        return Finding{Rule::methods_disagree, "", not_applicable, not_applicable, {}, {"weight"}};
    }
  }
  return comparison.worst;
}

ErrorWeights::ErrorWeights(const WeightedParticles& weighted, const ChainParticles& chains)
    : posterior(chains.particles.size()), variance(posterior), lost(posterior) {
  const std::map<int, PartSamples> parts = by_part(weighted, chains);
  double total = 0;
  double highest = -infinity();
  for (i64 k = 0; k < weighted.particles.size(); ++k)
    highest = std::max(highest, weighted.particles.at(k, ParticleRow::log_ratio));
  const double largest = std::max(weighted.largest_share, std::exp(highest - weighted.log_total));
  for (const auto& [label, part] : parts) {
    const double share = std::reduce(part.weighted.weights.begin(), part.weighted.weights.end());
    const Selection& own = part.weighed_chains;
    const double sum = std::reduce(own.weights.begin(), own.weights.end());
    for (std::size_t n = 0; n < own.rows.size(); ++n)
      total += posterior[own.rows[n]] = share * own.weights[n] / sum;
  }
  for (std::size_t k = 0; k < posterior.size(); ++k) {
    if (posterior[k] == 0) continue;
    posterior[k] /= total;
    const double weight =
        std::exp(chains.particles.at(k, ParticleRow::log_ratio) - weighted.log_total);
    variance[k] = posterior[k] * std::min(weight, largest);
    lost[k] = posterior[k] * std::max(0.0, 1 - largest / weight);
  }
}

double ErrorWeights::lost_share() const { return std::reduce(lost.begin(), lost.end()); }

ErrorFloor ErrorWeights::floor_for(std::span<const double> values) const {
  const auto sum_of = [&](const std::vector<double>& weights, const auto& term) {
    double sum = 0;
    for (std::size_t k = 0; k < values.size(); ++k)
      sum += weights[k] > 0 ? weights[k] * term(values[k]) : 0;
    return sum;
  };
  const auto error_of = [&](const auto& deviation) {
    return std::hypot(
        std::sqrt(sum_of(variance, [&](double x) { return std::pow(deviation(x), 2); })),
        sum_of(lost, deviation));
  };
  const double origin = values[0];
  const double mean = sum_of(posterior, [&](double x) { return x - origin; });
  const double sd =
      std::sqrt(sum_of(posterior, [&](double x) { return std::pow(x - origin - mean, 2); }));
  if (!(sd > 0 && sd < infinity())) return {};
  const auto standard = [&](double x) { return (x - origin - mean) / sd; };
  return {sd * error_of(standard),
          sd * error_of([&](double x) { return 0.5 * (std::pow(standard(x), 2) - 1); })};
}

ChainErrors::ChainErrors(std::span<const double> values, std::span<const double> weights,
                         std::span<const double> of_chains, double ess) {
  const auto mean_of = [&](const auto& term) {
    double sum = 0;
    for (std::size_t k = 0; k < values.size(); ++k)
      sum += weights[k] > 0 ? weights[k] * term(values[k] - of_chains[0]) : 0;
    return sum;
  };
  const double mean = mean_of([](double x) { return x; });
  const double variance = mean_of([&](double x) { return std::pow(x - mean, 2); });
  if (!(variance > 0 && variance < infinity())) return;
  const auto range = std::ranges::minmax(of_chains);
  const auto is_lost = [&](double x) {
    return x < range.min - of_chains[0] || x > range.max - of_chains[0];
  };
  const auto lost = [&](const auto& deviation) {
    return mean_of([&](double x) { return is_lost(x) ? deviation(x) : 0; });
  };
  const auto of_sd = [&](double x) {
    return 0.5 * (std::pow(x - mean, 2) - variance) / std::sqrt(variance);
  };
  lost_sd = lost(of_sd);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (const double x = values[k] - of_chains[0]; is_lost(x))
      largest_loss = std::max(largest_loss, weights[k] * of_sd(x));
  }
  const double spread = mean_of([&](double x) { return std::pow(of_sd(x), 2); });
  floor = {std::abs(lost([&](double x) { return x - mean; })),
           std::hypot(std::sqrt(spread / ess), lost_sd)};
}

double share_between_chains(const Particles& draws, int chains) {
  const i64 length = draws.size() / chains;
  std::vector<double> values(draws.size());
  double worst = 0;
  for (int i = 0; i <= draws.dim; ++i) {
    const int field = i < draws.dim ? i : draws.dim + ParticleRow::log_density;
    for (i64 k = 0; k < draws.size(); ++k) values[k] = draws.row(k)[field];
    std::ranges::transform(values, values.begin(), Score(some_of(values)));
    for (int power = 1; power <= (i < draws.dim ? 2 : 1); ++power) {
      double sum = 0;
      double squares = 0;
      double squared_means = 0;
      for (auto value = values.begin(); value != values.end();) {
        double own = 0;
        for (i64 k = 0; k < length; ++k, ++value) {
          if (power == 2) *value *= *value;
          own += *value;
          squares += *value * *value;
        }
        sum += own;
        squared_means += own * own / length;
      }
      const double offset = sum * sum / draws.size();
      if (squares - offset > 1e-9 * squares)
        worst = std::max(worst, (squared_means - offset) / (squares - offset));
    }
  }
  return worst > 0 ? worst : 1;
}

}  // namespace tercet
