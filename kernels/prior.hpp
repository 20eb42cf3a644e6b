// One parameter's prior, and the coordinates in which samplers see it.
//
// The natural coordinate is the parameter itself, or its logarithm for a logarithmic prior. In it
// the prior has one of a few kinds, between two bounds that may be infinite. A flat prior is
// improper: its centre, scale and quantiles only place starting points.
#pragma once

#include "kernels/incomplete.hpp"
#include "kernels/portable.hpp"
#include "kernels/special.hpp"

namespace tercet {

// A Student-t is whole, or the half above its centre. Checkpoints hash these by number.
enum class PriorKind {
  fixed,
  uniform,
  normal,
  flat,
  student,
  gamma,
  beta,
  inverse_gamma,
  laplace,
  weibull
};

// The natural coordinate as a function of an unconstrained one, u.
template <class T>
struct Unconstrained {
  T natural;
  T natural_slope;  // d natural / du
  T log_density;    // Of u, so with the Jacobian.
  T log_density_slope;
};

struct Prior {
  PriorKind kind = PriorKind::fixed;
  bool logarithmic = false;
  bool periodic = false;  // Uniform, with its two ends joined.
  double low = 0;
  double high = 0;
  double center = 0;  // The fixed value, the location or mean, or the middle of the range.
  double scale = 0;   // The sd or scale, the range's width, or a gamma's mean or its inverse.
  double shape = 0;   // The degrees of freedom, or the first shape.
  double second_shape = 0;
  double log_norm = 0;
  double log_scale = 0;
  // A normal's quantile is center + cdf_scale * normal_quantile(cdf_start + unit * cdf_span).
  // cdf_scale is negative for a range above the mean, where the plain cdf would round to 1.
  // Where even that underflows, cdf_span is 0.
  double cdf_start = 0;
  double cdf_span = 0;
  double cdf_scale = 0;

  TERCET_HD bool is_free() const { return kind != PriorKind::fixed; }

  template <class T>
  TERCET_HD T value(const T& natural) const {
    return logarithmic ? quick_exp(natural) : natural;
  }

  TERCET_HD double natural(double value) const { return logarithmic ? log(value) : value; }

  // Of the natural coordinate, within the bounds.
  template <class T>
  TERCET_HD T log_density(const T& natural) const {
    if (kind == PriorKind::uniform || kind == PriorKind::flat) return T(log_norm);
    const T z = (natural - center) * (1 / scale);
    if (kind == PriorKind::normal) return log_norm - 0.5 * z * z;
    if (kind == PriorKind::student)
      return log_norm - 0.5 * (shape + 1) * quick_log1p(z * z * (1 / shape));
    return each_lane(natural, [this](double x) { return other_log_density(x); });
  }

  template <class T>
  TERCET_HD T log_density_slope(const T& natural) const {
    if (kind == PriorKind::uniform || kind == PriorKind::flat) return T(0.0);
    const T offset = natural - center;
    if (kind == PriorKind::normal) return offset * (-1 / (scale * scale));
    if (kind == PriorKind::student)
      return -(shape + 1) * offset / (shape * scale * scale + offset * offset);
    if (kind == PriorKind::gamma) return (shape - 1) / larger(natural, T(1e-300)) - shape / scale;
    if (kind == PriorKind::beta)
      return (shape - 1) / natural - (second_shape - 1) / (1.0 - natural);
    return each_lane(natural, [this](double x) { return other_log_density_slope(x); });
  }

  template <class T>
  TERCET_HD T from_unit(const T& unit) const {
    if (kind == PriorKind::uniform) return low + unit * scale;
    if (cdf_span == 0) return each_lane(unit, [this](double p) { return solve_quantile(p); });
    const T natural = center + cdf_scale * normal_quantile(cdf_start + unit * cdf_span);
    return smaller(larger(natural, T(low)), T(high));
  }

  TERCET_HD double to_unit(double natural) const {
    if (kind == PriorKind::uniform) return (natural - low) / scale;
    if (cdf_span == 0) return tails(natural).below;
    return (normal_cdf((natural - center) / cdf_scale) - cdf_start) / cdf_span;
  }

  // The same, anywhere.
  TERCET_HD double share_below(double natural) const {
    return natural <= low ? 0 : natural >= high ? 1 : to_unit(natural);
  }

  // The same point of a periodic prior, within half a period of `middle`.
  template <class T>
  TERCET_HD T wrap(const T& natural, double middle) const {
    return natural - scale * rint((natural - middle) / scale);
  }

  // An angle if periodic, logistic between two bounds, exponential from one, else linear.
  template <class T>
  TERCET_HD Unconstrained<T> from_unconstrained(const T& u) const {
    Unconstrained<T> at;
    if (periodic) {
      const double radius = scale / two_pi;
      at = {wrap(center + radius * u, center), T(radius), T(log_scale - 2 * half_log_two_pi),
            T(0.0)};
    } else if (has_low() && has_high()) {
      const T odds = quick_exp(-fabs(u));
      const T major = 1.0 / (1.0 + odds);
      const T minor = odds * major;
      const T margin = (high - low) * minor;
      const auto upper = u > T(0.0);
      at = {select(upper, high - margin, low + margin), margin * major, quick_log(margin * major),
            select(upper, minor - major, major - minor)};
      if (kind == PriorKind::beta) {
        // From u, since 1 - natural rounds to 0 where a small shape still has mass.
        const T near_shape = select(upper, T(second_shape), T(shape));
        at.log_density =
            log_norm + (shape + second_shape) * quick_log(major) - near_shape * fabs(u);
        at.log_density_slope = shape - (shape + second_shape) * at.natural;
        return at;
      }
    } else if (has_low() || has_high()) {
      const T margin = scale * quick_exp(u);
      const T step = has_low() ? margin : -margin;
      at = {(has_low() ? low : high) + step, step, u + log_scale, T(1.0)};
    } else {
      at = {center + scale * u, T(scale), T(log_scale), T(0.0)};
    }
    at.log_density += log_density(at.natural);
    at.log_density_slope += log_density_slope(at.natural) * at.natural_slope;
    return at;
  }

  TERCET_HD double to_unconstrained(double natural) const {
    if (periodic) return two_pi * (natural - center) / scale;
    if (has_low() && has_high()) return log((natural - low) / (high - natural));
    if (has_low()) return log((natural - low) / scale);
    if (has_high()) return log((high - natural) / scale);
    return (natural - center) / scale;
  }

  TERCET_HD bool has_low() const { return low > -infinity(); }
  TERCET_HD bool has_high() const { return high < infinity(); }

  // The rarer kinds stay out of line, so that they do not weigh on every kernel.
  TERCET_OUT_OF_LINE double other_log_density(double x) const {
    if (kind == PriorKind::laplace) return log_norm - fabs(x - center) / scale;
    const double positive = larger(x, 1e-300);
    if (kind == PriorKind::inverse_gamma)
      return log_norm - (shape + 1) * log(positive) - shape * scale / positive;
    const double first = shape == 1 ? 0 : (shape - 1) * log(positive);
    if (kind == PriorKind::weibull) return log_norm + first - pow(positive / scale, shape);
    if (kind == PriorKind::gamma) return log_norm + first - shape * x / scale;
    return log_norm + first +
           (second_shape == 1 ? 0 : (second_shape - 1) * log(larger(1 - x, 1e-300)));
  }

  TERCET_OUT_OF_LINE double other_log_density_slope(double x) const {
    if (kind == PriorKind::laplace) return (x > center ? -1 : 1) / scale;
    const double positive = larger(x, 1e-300);
    if (kind == PriorKind::inverse_gamma) return (shape * scale / positive - shape - 1) / positive;
    return (shape - 1 - shape * pow(positive / scale, shape)) / positive;
  }

  TERCET_OUT_OF_LINE Tails tails(double x) const {
    if (kind == PriorKind::laplace) {
      const double near = 0.5 * exp(-fabs(x - center) / scale);
      return x > center ? Tails{1 - near, near} : Tails{near, 1 - near};
    }
    if (kind == PriorKind::weibull) {
      const double hazard = pow(x / scale, shape);
      return {-expm1(-hazard), exp(-hazard)};
    }
    if (kind == PriorKind::gamma || kind == PriorKind::inverse_gamma) {
      const bool is_inverse = kind == PriorKind::inverse_gamma;
      const Tails mass =
          incomplete_gamma(shape, is_inverse ? shape * scale / x : shape * x / scale);
      return is_inverse ? mass.swapped() : mass;
    }
    if (kind == PriorKind::beta) return incomplete_beta(shape, second_shape, {x, 1 - x});
    if (kind == PriorKind::student) {
      const double square = (x - center) * (x - center) / (scale * scale * shape);
      const Tails half = incomplete_beta(0.5, shape / 2, {square / (1 + square), 1 / (1 + square)});
      const Tails whole = {0.5 + 0.5 * half.below, 0.5 * half.above};
      return has_low() ? half : x > center ? whole : whole.swapped();
    }
    // A normal, far in one tail: the masses beyond x and beyond the far bound, over that beyond the
    // near.
    const bool upper = low > center;
    const auto log_beyond = [&](double y) { return log_normal_cdf(-fabs(y - center) / scale); };
    const double near = log_beyond(upper ? low : high);
    const double here = log_beyond(x) - near;
    const double far =
        (upper ? has_high() : has_low()) ? exp(log_beyond(upper ? high : low) - near) : 0;
    const Tails outward = {-expm1(here) / (1 - far), (exp(here) - far) / (1 - far)};
    return upper ? outward : outward.swapped();
  }

  // The log odds of the cdf are nearly linear in the unconstrained coordinate, so Newton's method
  // takes few steps. A bracket keeps it safe.
  TERCET_OUT_OF_LINE double solve_quantile(double unit) const {
    if (kind == PriorKind::gamma && shape == 1) return -scale * log1p(-unit);
    if (kind == PriorKind::weibull) return scale * pow(-log1p(-unit), 1 / shape);
    if (kind == PriorKind::laplace)
      return center + (unit > 0.5 ? -scale : scale) * log(2 * smaller(unit, 1 - unit));
    if (kind == PriorKind::student && shape == 1) {
      const double turns = has_low() ? (1 - unit) / 4 : smaller(unit, 1 - unit) / 2;
      const auto angle = sincos_turns(turns);
      return center + scale * (has_low() || unit > 0.5 ? 1 : -1) * angle.cosine / angle.sine;
    }
    const double wanted = log(unit / (1 - unit));
    const bool whole = !has_low() && !has_high();
    const double direction = has_low() || whole ? 1 : -1;
    double left = -700;
    double right = 700;
    double u = 0;
    for (int step = 0; step < 200; ++step) {
      const Unconstrained<double> at = from_unconstrained(whole ? sinh(u) : u);
      const Tails mass = tails(at.natural);
      const double miss = direction * (log(mass.below / mass.above) - wanted);
      // NaN comes of overflow, on the side where u lies.
      (miss > 0 || (!(miss <= 0) && u > 0) ? right : left) = u;
      const double newton =
          miss * mass.below * mass.above / (exp(at.log_density) * (whole ? cosh(u) : 1));
      u = u - newton >= left && u - newton <= right ? u - newton : 0.5 * (left + right);
      if (fabs(newton) < 1e-8 || right - left < 1e-13) break;
    }
    return from_unconstrained(whole ? sinh(u) : u).natural;
  }
};

}  // namespace tercet
