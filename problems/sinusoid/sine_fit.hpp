// One sine fitted to a time series, for the checks that stand outside the samplers.
#pragma once

#include <vector>

#include "host/base/priors.hpp"
#include "host/io/columns.hpp"

namespace tercet {

struct SinePeak {
  double frequency = 0;
  double log_like = -infinity();
};

class SineFit {
 public:
  explicit SineFit(const Columns& columns);

  double rows() const { return static_cast<double>(t_.size()); }
  double span() const { return span_; }

  // At the best jitter, with the amplitudes and the offset integrated over their default priors.
  // The frequency 0 stands for no signal.
  double log_like(double frequency) const;

  // Against the quoted errors.
  double chi_squared(double frequency) const;

  SinePeak best_peak(Interval range) const;

  // Leaves the residuals as the data.
  void subtract(double frequency);

 private:
  struct Solution;

  Solution solve(double frequency, double jitter) const;

  std::vector<double> t_;  // From the middle of the span.
  std::vector<double> y_;  // From their mean, in units of scale_, as are the errors.
  std::vector<double> variances_;
  double span_;
  double scale_;
  double quiet_jitter_;  // The best with no signal.
};

}  // namespace tercet
