// Curved coordinates y, in which a bent or narrowing posterior of x is nearly a standard normal.
//
// x = center + F z, and z[k] = mean_k + width_k exp(log_scale_k) y[k], where mean_k and log_scale_k
// are sums of terms in the earlier z. This is a triangular transport map (Parno and Marzouk 2018).
// Its Jacobian determinant is the product of the scales, so any terms leave the posterior exact.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

// A curve is one array: the centre, the widths, the rows of F and of its inverse, the places at
// which mean_0, log_scale_0, mean_1 and so on start and the last ends, and then their terms.
template <class Dim>
struct CurveLayout {
  // A term: the numbers of two features, and the coefficient of their product.
  static constexpr int term_size = 3;

  Dim dim;

  TERCET_HD int widths() const { return dim; }
  TERCET_HD int axes() const { return 2 * dim; }
  TERCET_HD int inverse_axes() const { return axes() + dim * dim; }
  TERCET_HD int starts() const { return inverse_axes() + dim * dim; }
  TERCET_HD int terms() const { return starts() + 2 * dim + 1; }
};

// Terms are products of two features. Feature 0 is the constant 1. Each z gives two more: z itself,
// and z / sqrt(1 + 0.4 z^2), which levels off in the tails.
TERCET_HD constexpr int plain_feature(int k) { return 2 * k + 1; }
TERCET_HD constexpr int level_feature(int k) { return 2 * k + 2; }
template <class T>
TERCET_HD T leveling(const T& z) {
  return 1.0 / sqrt(1.0 + 0.4 * z * z);
}

template <class Dim>
class Curve {
 public:
  static constexpr int work_vectors = 7;

  // `work` keeps the last point that was mapped, in either direction, for pull_back().
  TERCET_HD Curve(const double* numbers, Dim dim, double* work)
      : numbers_(numbers), work_(work), layout_{dim} {}

  // forward() maps y to x, and inverse() x to y. Both return ln |dx / dy|, up to a constant.
  TERCET_HD double forward(const double* y, double* x) const {
    const int dim = layout_.dim;
    const double log_volume = each_axis([&](int k, double mean, double scale) {
      // The bound keeps later squares from overflowing. Only a diverging trajectory reaches it.
      return within(mean + scale * y[k], 1e30);
    });
    for (int i = 0; i < dim; ++i) {
      double sum = 0;
      for (int k = 0; k < dim; ++k)
        sum += numbers_[layout_.axes() + i * dim + k] * features()[plain_feature(k)];
      x[i] = numbers_[i] + sum;
    }
    return log_volume;
  }

  TERCET_HD double inverse(const double* x, double* y) const {
    const int dim = layout_.dim;
    return each_axis([&](int k, double mean, double scale) {
      double z = 0;
      for (int i = 0; i < dim; ++i)
        z += numbers_[layout_.inverse_axes() + k * dim + i] * (x[i] - numbers_[i]);
      y[k] = (z - mean) / scale;
      return z;
    });
  }

  // Turns the gradient of ln p in x into the gradient of ln p + ln |dx / dy| in y, by reverse-mode
  // differentiation.
  template <class Gradient>
  TERCET_HD void pull_back(const Gradient& gradient, double* in_y) const {
    const int dim = layout_.dim;
    for (int k = 0; k < 2 * dim; ++k) adjoints()[k] = 0;
    for (int k = dim - 1; k >= 0; --k) {
      double slope = adjoints()[plain_feature(k)];
      if (k + 1 < dim) slope += adjoints()[level_feature(k)] * level_slopes()[k];
      for (int i = 0; i < dim; ++i) slope += numbers_[layout_.axes() + i * dim + k] * gradient(i);
      in_y[k] = slope * scales()[k];
      add_adjoints(2 * k, slope);
      add_adjoints(2 * k + 1, slope * residuals()[k] + 1);
    }
  }

 private:
  TERCET_HD double* features() const { return work_; }
  TERCET_HD double* adjoints() const { return work_ + 2 * layout_.dim; }
  TERCET_HD double* level_slopes() const { return work_ + 4 * layout_.dim; }
  TERCET_HD double* scales() const { return work_ + 5 * layout_.dim; }
  TERCET_HD double* residuals() const { return work_ + 6 * layout_.dim; }

  TERCET_HD static double within(double x, double limit) {
    return smaller(larger(x, -limit), limit);
  }

  template <class Body>
  TERCET_HD void each_term(int sum, const Body& body) const {
    const double* starts = numbers_ + layout_.starts() + sum;
    const double* end = numbers_ + static_cast<int>(starts[1]);
    for (const double* term = numbers_ + static_cast<int>(starts[0]); term < end;
         term += layout_.term_size) {
      body(static_cast<int>(term[0]), static_cast<int>(term[1]), term[2]);
    }
  }

  TERCET_HD double total(int sum) const {
    double value = 0;
    each_term(sum, [&](int a, int b, double c) { value += c * features()[a] * features()[b]; });
    return value;
  }

  TERCET_HD void add_adjoints(int sum, double slope) const {
    each_term(sum, [&](int a, int b, double c) {
      adjoints()[a] += slope * c * features()[b];
      adjoints()[b] += slope * c * features()[a];
    });
  }

  // Finds each z in turn as place(k, mean, scale), and returns the sum of the log scales.
  template <class Place>
  TERCET_HD double each_axis(const Place& place) const {
    const int dim = layout_.dim;
    double log_volume = 0;
    features()[0] = 1;
    for (int k = 0; k < dim; ++k) {
      const double mean = total(2 * k);
      const double log_scale = within(total(2 * k + 1), 30);
      scales()[k] = numbers_[layout_.widths() + k] * (log_scale == 0 ? 1 : exp(log_scale));
      log_volume += log_scale;
      const double z = place(k, mean, scales()[k]);
      residuals()[k] = z - mean;
      features()[plain_feature(k)] = z;
      if (k + 1 == dim) break;
      const double shrink = leveling(z);
      features()[level_feature(k)] = z * shrink;
      level_slopes()[k] = shrink * shrink * shrink;
    }
    return log_volume;
  }

  const double* numbers_;
  double* work_;
  CurveLayout<Dim> layout_;
};

}  // namespace tercet
