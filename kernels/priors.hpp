// Builds priors. The arguments must be valid: low < high, and scales and shapes positive.
#pragma once

#include "kernels/prior.hpp"

namespace tercet {

TERCET_HD Prior make_prior(PriorKind kind, double low, double high, double center, double scale) {
  return {.kind = kind,
          .low = low,
          .high = high,
          .center = center,
          .scale = scale,
          .log_scale = log(scale)};
}

TERCET_HD Prior fixed_at(double value) { return {.low = value, .high = value, .center = value}; }

TERCET_HD Prior uniform(double low, double high) {
  Prior prior = make_prior(PriorKind::uniform, low, high, 0.5 * (low + high), high - low);
  prior.log_norm = -prior.log_scale;
  return prior;
}

TERCET_HD Prior periodic(double low, double high) {
  Prior prior = uniform(low, high);
  prior.periodic = true;
  return prior;
}

TERCET_HD Prior normal(double mean, double sd, double low = -infinity(), double high = infinity()) {
  Prior prior = make_prior(PriorKind::normal, low, high, mean, sd);
  prior.cdf_scale = low > mean ? -sd : sd;
  const double from = (low - mean) / prior.cdf_scale;
  const double to = (high - mean) / prior.cdf_scale;
  const double near = larger(from, to);
  if (near > -25) {
    prior.cdf_start = normal_cdf(from);
    prior.cdf_span = normal_cdf(to) - prior.cdf_start;
  }
  const double log_mass =
      near > -25
          ? log(fabs(prior.cdf_span))
          : log_normal_cdf(near) + log1p(-exp(log_normal_cdf(larger(smaller(from, to), -1e100)) -
                                              log_normal_cdf(near)));
  prior.log_norm = -half_log_two_pi - prior.log_scale - log_mass;
  return prior;
}

// Improper. Chains start within a few `scale` of `center`, which must be near the bounds.
TERCET_HD Prior flat(double center, double scale, double low = -infinity(),
                     double high = infinity()) {
  Prior prior = normal(center, scale, low, high);
  prior.kind = PriorKind::flat;
  prior.log_norm = 0;
  return prior;
}

TERCET_HD Prior student(double freedom, double center, double scale) {
  Prior prior = make_prior(PriorKind::student, -infinity(), infinity(), center, scale);
  prior.shape = freedom;
  prior.log_norm = log_gamma(0.5 * (freedom + 1)) - log_gamma(0.5 * freedom) -
                   0.5 * log(0.5 * two_pi * freedom) - prior.log_scale;
  return prior;
}

TERCET_HD Prior half_student(double freedom, double scale) {
  Prior prior = student(freedom, 0, scale);
  prior.low = 0;
  prior.log_norm += log(2.0);
  return prior;
}

TERCET_HD Prior gamma_prior(double shape, double rate) {
  Prior prior = make_prior(PriorKind::gamma, 0, infinity(), shape / rate, shape / rate);
  prior.shape = shape;
  prior.log_norm = shape * log(rate) - log_gamma(shape);
  return prior;
}

TERCET_HD Prior beta_prior(double a, double b) {
  Prior prior = make_prior(PriorKind::beta, 0, 1, a / (a + b), 1);
  prior.shape = a;
  prior.second_shape = b;
  prior.log_norm = log_gamma(a + b) - log_gamma(a) - log_gamma(b);
  return prior;
}

TERCET_HD Prior inverse_gamma_prior(double shape, double scale) {
  Prior prior = make_prior(PriorKind::inverse_gamma, 0, infinity(), scale / shape, scale / shape);
  prior.shape = shape;
  prior.log_norm = shape * log(scale) - log_gamma(shape);
  return prior;
}

TERCET_HD Prior laplace_prior(double center, double scale) {
  Prior prior = make_prior(PriorKind::laplace, -infinity(), infinity(), center, scale);
  prior.log_norm = -log(2 * scale);
  return prior;
}

TERCET_HD Prior weibull_prior(double shape, double scale) {
  Prior prior = make_prior(PriorKind::weibull, 0, infinity(), scale, scale);
  prior.shape = shape;
  prior.log_norm = log(shape) - shape * prior.log_scale;
  return prior;
}

// The prior of a parameter whose logarithm has the given one.
TERCET_HD Prior exp_of(Prior prior) {
  prior.logarithmic = true;
  return prior;
}

}  // namespace tercet
