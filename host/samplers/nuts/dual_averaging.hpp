// Step-size adaptation (Hoffman and Gelman 2014, section 3.2), with that paper's constants.
#pragma once

#include <algorithm>
#include <cmath>

#include "host/samplers/state/record.hpp"

namespace tercet {

class DualAveraging {
 public:
  DualAveraging() = default;

  // The iterates shrink towards `anchor`.
  DualAveraging(double step, double anchor, double target)
      : log_step_(std::log(step)),
        log_average_(log_step_),
        log_anchor_(std::log(anchor)),
        target_(target) {}

  void update(double acceptance) {
    ++count_;
    shortfall_ += target_ - acceptance;
    const double root = std::sqrt(count_);
    log_step_ = std::clamp(log_anchor_ - root * shortfall_ / (0.05 * (count_ + 10)), -200.0, 10.0);
    log_average_ += (log_step_ - log_average_) / (root * std::sqrt(root));
  }

  double trial_step() const { return std::exp(log_step_); }
  double final_step() const { return std::exp(log_average_); }

  void name_state(Fields& fields) {
    fields("log_step", log_step_);
    fields("log_average", log_average_);
    fields("log_anchor", log_anchor_);
    fields("target", target_);
    fields("shortfall", shortfall_);
    fields("count", count_);
  }

 private:
  double log_step_ = 0;
  double log_average_ = 0;
  double log_anchor_ = 0;
  double target_ = 0;
  double shortfall_ = 0;
  double count_ = 0;
};

}  // namespace tercet
