#pragma once

#include "host/base/backend.hpp"
#include "host/base/target.hpp"

namespace tercet {

// Points in one space, and room for the answers at them, in the host's memory.
struct Evaluations {
  Evaluations(const Target& target, Space space, int count);

  double* point(i64 k) { return points.data() + k * dim; }
  const double* point(i64 k) const { return points.data() + k * dim; }
  const double* extras_of(i64 k) const { return extras.data() + k * extra_count; }
  double log_density(i64 k) const { return log_like[k] + log_prior[k]; }

  // Makes point k a draw from the prior.
  void draw_from_prior(const Target& target, i64 k, Random random);

  // Fills the answers. Throws ModelFault.
  void run_on(Backend& backend);

  Space space;
  int count;
  int dim;
  int extra_count;
  std::vector<double> points;
  std::vector<double> log_like;
  std::vector<double> log_prior;
  std::vector<double> extras;

 private:
  std::vector<int> axes_;
};

// Lends the arrays of some Evaluations to a device.
class EvaluationJob {
 public:
  EvaluationJob(Evaluations& at, Device& device);

  AnyJob job();
  void fetch_answers();

 private:
  template <Space space>
  AnyJob job_in();

  Evaluations& at_;
  Mirror<double> points_;
  Mirror<double> log_like_;
  Mirror<double> log_prior_;
  Mirror<double> extras_;
};

}  // namespace tercet
