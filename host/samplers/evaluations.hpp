#pragma once

#include "host/backend.hpp"
#include "host/samplers/target.hpp"

namespace tercet {

// Points in one space, and room for the answers at them.
struct Evaluations {
  Evaluations(const Target& target, Space space, int count, std::pmr::memory_resource* memory);

  double* point(i64 k) { return points.data() + k * dim; }
  const double* point(i64 k) const { return points.data() + k * dim; }
  const double* extras_of(i64 k) const { return extras.data() + k * extra_count; }
  double log_density(i64 k) const { return log_like[k] + log_prior[k]; }

  // Makes point k a draw from the prior.
  void draw_from_prior(const Target& target, i64 k, Random random);

  AnyJob job();

  Space space;
  int count;
  int dim;
  int extra_count;
  Shared<double> points;
  Shared<double> log_like;
  Shared<double> log_prior;
  Shared<double> extras;

 private:
  std::vector<int> axes_;
};

}  // namespace tercet
