// One parameter's prior, and the coordinates in which samplers see it.
//
// The natural coordinate is the parameter itself, or its logarithm for a logarithmic prior. In it
// the prior is uniform, normal or flat, between two bounds that the last two may have at infinity.
// A flat prior is improper: its centre, scale and quantiles only place starting points.
#pragma once

#include "kernels/portable.hpp"
#include "kernels/special.hpp"

namespace tercet {

enum class PriorKind { fixed, uniform, normal, flat };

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
  double center = 0;  // The fixed value, the normal's mean or the middle of the range.
  double scale = 0;   // The normal's sd or the width of the range.
  double log_norm = 0;
  // A normal's quantile is center + cdf_scale * normal_quantile(cdf_start + unit * cdf_span).
  // cdf_scale is negative for a range above the mean, where the plain cdf would round to 1.
  double cdf_start = 0;
  double cdf_span = 0;
  double cdf_scale = 0;

  TERCET_HD bool is_free() const { return kind != PriorKind::fixed; }

  template <class T>
  TERCET_HD T value(const T& natural) const {
    return logarithmic ? exp(natural) : natural;
  }

  TERCET_HD double natural(double value) const { return logarithmic ? log(value) : value; }

  // Of the natural coordinate, within the bounds.
  template <class T>
  TERCET_HD T log_density(const T& natural) const {
    if (kind != PriorKind::normal) return T(log_norm);
    const T standard = (natural - center) / scale;
    return log_norm - 0.5 * standard * standard;
  }

  template <class T>
  TERCET_HD T from_unit(const T& unit) const {
    if (kind == PriorKind::uniform) return low + unit * scale;
    const T natural = center + cdf_scale * normal_quantile(cdf_start + unit * cdf_span);
    return smaller(larger(natural, T(low)), T(high));
  }

  TERCET_HD double to_unit(double natural) const {
    if (kind == PriorKind::uniform) return (natural - low) / scale;
    return (normal_cdf((natural - center) / cdf_scale) - cdf_start) / cdf_span;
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
      at = {wrap(center + radius * u, center), T(radius), T(log(radius)), T(0.0)};
    } else if (has_low() && has_high()) {
      const T odds = exp(-fabs(u));
      const T major = 1.0 / (1.0 + odds);
      const T minor = odds * major;
      const T margin = (high - low) * minor;
      const auto upper = u > T(0.0);
      at = {select(upper, high - margin, low + margin), margin * major, log(margin * major),
            select(upper, minor - major, major - minor)};
    } else if (has_low() || has_high()) {
      const T margin = scale * exp(u);
      const T step = has_low() ? margin : -margin;
      at = {(has_low() ? low : high) + step, step, log(margin), T(1.0)};
    } else {
      at = {center + scale * u, T(scale), T(log(scale)), T(0.0)};
    }
    at.log_density += log_density(at.natural);
    if (kind == PriorKind::normal) {
      at.log_density_slope -= (at.natural - center) / scale * (at.natural_slope / scale);
    }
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
};

}  // namespace tercet
