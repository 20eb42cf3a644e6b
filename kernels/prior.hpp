// One parameter's prior, and the coordinates in which samplers see it.
//
// The natural coordinate is the parameter itself, or its logarithm for a logarithmic prior. In it
// the prior is uniform or normal, between two bounds that a normal prior may have at infinity.
#pragma once

#include "kernels/portable.hpp"
#include "kernels/special.hpp"

namespace tercet {

enum class PriorKind { fixed, uniform, normal };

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
    if (kind == PriorKind::uniform) return T(log_norm);
    const T standard = (natural - center) / scale;
    return log_norm - 0.5 * standard * standard;
  }

  template <class T>
  TERCET_HD T from_unit(const T& unit) const {
    if (kind == PriorKind::uniform) return low + unit * scale;
    const T natural = center + cdf_scale * normal_quantile(cdf_start + unit * cdf_span);
    return smaller(larger(natural, T(low)), T(high));
  }

  // Logistic between two bounds, exponential from one, else linear.
  template <class T>
  TERCET_HD Unconstrained<T> from_unconstrained(const T& u) const {
    Unconstrained<T> at;
    if (has_low() && has_high()) {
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
    if (has_low() && has_high()) return log((natural - low) / (high - natural));
    if (has_low()) return log((natural - low) / scale);
    if (has_high()) return log((high - natural) / scale);
    return (natural - center) / scale;
  }

  TERCET_HD bool has_low() const { return low > -infinity(); }
  TERCET_HD bool has_high() const { return high < infinity(); }
};

}  // namespace tercet
