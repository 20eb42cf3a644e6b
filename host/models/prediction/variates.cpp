#include "host/models/prediction/variates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/model/distributions.hpp"

namespace tercet {
namespace {

constexpr double invalid = std::numeric_limits<double>::quiet_NaN();
constexpr double most_by_counting = 24;
// Beyond it a count's sd is lost in its rounding.
constexpr double largest_count = 1e32;

// Of a gamma variate of unit scale, since one of a small shape underflows. A gamma of the shape s
// is one of s + 1 times U^(1 / s).
double log_of_gamma(double shape, Random& random) {
  if (shape >= 1) return std::log(random.gamma(shape));
  const double larger_shape = random.gamma(shape + 1);
  return std::log(larger_shape) + std::log(random.uniform()) / shape;
}

double beta_variate(double a, double b, Random& random) {
  const double first = log_of_gamma(a, random);
  return 1 / (1 + std::exp(log_of_gamma(b, random) - first));
}

// The median of many uniform numbers is a beta, and leaves half as many trials (Devroye 1986, X.4).
double binomial_variate(double trials, double chance, Random& random) {
  double count = 0;
  while (trials > most_by_counting) {
    const double rank = std::floor(trials / 2) + 1;
    const double median = beta_variate(rank, trials + 1 - rank, random);
    if (median < chance) {
      count += rank;
      trials -= rank;
      chance = (chance - median) / (1 - median);
    } else {
      trials = rank - 1;
      chance /= median;
    }
  }
  for (int k = 0; k < trials; ++k) count += random.uniform() < chance ? 1 : 0;
  return count;
}

// The time of the nth event is a gamma, and leaves a shorter wait (Ahrens and Dieter 1974).
double poisson_variate(double mean, Random& random) {
  if (!(mean < largest_count)) return mean;
  double count = 0;
  while (mean > most_by_counting) {
    const double events = std::floor(0.875 * mean);
    const double time = random.gamma(events);
    if (time >= mean) return count + binomial_variate(events - 1, mean / time, random);
    count += events;
    mean -= time;
  }
  double left = random.uniform();
  double chance = std::exp(-mean);
  int more = 0;
  while (chance > 0 && left > chance) {
    left -= chance;
    chance *= mean / ++more;
  }
  return count + more;
}

bool has_valid_arguments(const Law& law) {
  const auto is_positive = [](double x) { return x > 0 && x < infinity(); };
  switch (law.kind) {
    case LawKind::normal:
    case LawKind::log_normal:
    case LawKind::laplace:
      return law.b >= 0;
    case LawKind::student:
      return law.b >= 0 && is_positive(law.c);
    case LawKind::gamma:
    case LawKind::beta:
    case LawKind::inverse_gamma:
    case LawKind::weibull:
      return is_positive(law.b) && is_positive(law.c);
    case LawKind::uniform:
    case LawKind::log_uniform:
    case LawKind::discrete_uniform:
      return law.b <= law.c;
    case LawKind::binomial:
      return law.a >= 0 && law.a <= 1 && law.b >= 0 && law.b < largest_count;
    case LawKind::negative_binomial:
      return law.a >= 0 && is_positive(law.b);
    case LawKind::poisson:
    case LawKind::categorical:
      return law.a >= 0;
    default:
      return law.kind == LawKind::fixed;
  }
}

double draw_untruncated(const Law& law, Random& random) {
  const double a = law.a;
  const double b = law.b;
  const double c = law.c;
  switch (law.kind) {
    case LawKind::normal:
      return a + b * random.normal_pair().sine;
    case LawKind::log_normal:
      return std::exp(a + b * random.normal_pair().sine);
    case LawKind::student: {
      const double z = random.normal_pair().sine;
      return a + b * z * std::sqrt(c / 2) * std::exp(-0.5 * log_of_gamma(c / 2, random));
    }
    case LawKind::uniform:
      return b + (c - b) * random.uniform();
    case LawKind::log_uniform:
      return b * std::pow(c / b, random.uniform());
    case LawKind::gamma:
      return std::exp(log_of_gamma(c, random)) / b;
    case LawKind::beta:
      return beta_variate(b, c, random);
    case LawKind::inverse_gamma:
      return b * std::exp(-log_of_gamma(c, random));
    case LawKind::laplace: {
      const double u = random.uniform();
      return a + (u > 0.5 ? -b : b) * std::log(2 * std::min(u, 1 - u));
    }
    case LawKind::weibull:
      return b * std::pow(-std::log(random.uniform()), 1 / c);
    case LawKind::poisson:
      return poisson_variate(a, random);
    case LawKind::binomial:
      return binomial_variate(b, a, random);
    case LawKind::negative_binomial:
      return poisson_variate(a / b * std::exp(log_of_gamma(b, random)), random);
    case LawKind::discrete_uniform:
      return b + std::floor((c - b + 1) * random.uniform());
    default:
      return a;
  }
}

double draw_category(const Law& law, Random& random) {
  const auto first = static_cast<int>(std::clamp(std::ceil(law.low), 0.0, law.b));
  const auto last = static_cast<int>(std::clamp(std::floor(law.high), -1.0, law.b - 1));
  double mass = 0;
  for (int k = first; k <= last; ++k) mass += law.chances[k];
  if (!(mass > 0)) return invalid;
  mass *= random.uniform();
  int outcome = first;
  while (outcome < last && (mass -= law.chances[outcome]) > 0) ++outcome;
  return outcome;
}

// The integers that have the order of the doubles, and back.
i64 in_order(i64 bits) { return bits < 0 ? std::numeric_limits<i64>::min() - bits : bits; }

// The least value up to which lies this share of the mass between the bounds.
template <class Family>
double truncated_quantile(const Law& law, double share) {
  const auto of = model::distribution<Family>(law.a, law.b, law.c);
  const double wanted = model::family::log_between(of, law.low, law.high) + std::log(share);
  if (!std::isfinite(wanted)) return invalid;
  const auto value_of = [](i64 place) { return std::bit_cast<double>(in_order(place)); };
  const double largest = std::numeric_limits<double>::max();
  i64 short_of = in_order(std::bit_cast<i64>(std::max({law.low, of.low(), -largest}))) - 1;
  i64 enough = in_order(std::bit_cast<i64>(std::min({law.high, of.high(), largest})));
  while (short_of + 1 < enough) {
    const i64 middle = (short_of >> 1) + (enough >> 1) + (short_of & enough & 1);
    const bool reaches = model::family::log_between(of, law.low, value_of(middle)) >= wanted;
    (reaches ? enough : short_of) = middle;
  }
  return value_of(enough);
}

double truncated_quantile(const Law& law, double share) {
  namespace family = model::family;
  switch (law.kind) {
    case LawKind::normal:
      return truncated_quantile<family::Normal<false>>(law, share);
    case LawKind::log_normal:
      return truncated_quantile<family::LogNormal>(law, share);
    case LawKind::student:
      return truncated_quantile<family::Student<false>>(law, share);
    case LawKind::uniform:
      return truncated_quantile<family::Uniform<family::Span::uniform>>(law, share);
    case LawKind::log_uniform:
      return truncated_quantile<family::LogUniform>(law, share);
    case LawKind::gamma:
      return truncated_quantile<family::Gamma>(law, share);
    case LawKind::beta:
      return truncated_quantile<family::Beta>(law, share);
    case LawKind::inverse_gamma:
      return truncated_quantile<family::InverseGamma>(law, share);
    case LawKind::laplace:
      return truncated_quantile<family::Laplace>(law, share);
    case LawKind::weibull:
      return truncated_quantile<family::Weibull>(law, share);
    case LawKind::poisson:
      return truncated_quantile<family::Poisson<false>>(law, share);
    case LawKind::binomial:
      return truncated_quantile<family::Binomial<false>>(law, share);
    case LawKind::negative_binomial:
      return truncated_quantile<family::NegativeBinomial<false>>(law, share);
    case LawKind::discrete_uniform:
      return truncated_quantile<family::DiscreteUniform>(law, share);
    default:
      return invalid;
  }
}

// Rejection is quick where the bounds keep much, and inversion serves the rest. Both are exact.
double draw_truncated(const Law& law, Random& random) {
  constexpr int most_rejections = 40;
  if (law.kind == LawKind::categorical) return draw_category(law, random);
  for (int attempt = 0; attempt < most_rejections; ++attempt) {
    const double value = draw_untruncated(law, random);
    if (!(value < law.low || value > law.high)) return value;
  }
  return truncated_quantile(law, random.uniform());
}

}  // namespace

double draw_from(const Law& law, Random& random) {
  if (!has_valid_arguments(law) || !(law.low <= law.high)) return invalid;
  return law.factor * std::min(std::max(draw_truncated(law, random), law.floor), law.ceiling);
}

}  // namespace tercet
