// Times the samplers, and the ways of writing a model, on simulated linear models.
#pragma once

#include "host/app/measure/comparison.hpp"
#include "host/app/measure/linear_cases.hpp"

namespace tercet {

// Medians over the seeds, each of which has its own data. Times include reducing the data and
// warm-up.
struct LinearScore {
  std::string name;
  double ess_per_draw = 0;  // The mean over the coefficients.
  double iterations_per_second = 0;
  double mean_ess_per_second = 0;
  double least_ess_per_second = 0;  // Over all parameters.
  double seconds_to_ess_100 = 0;
  double error = 0;  // Of the worst mean of the draws, in exact sds. NaN without an exact answer.
  int ok_runs = 0;
};

std::vector<LinearScore> compare_linear_samplers(const LinearCase& design,
                                                 const ComparisonPlan& plan, ThreadPool& pool);

// NUTS on the headers in problems/linear/ways, which are all of this one case.
inline constexpr LinearCase written_case = {linear::Family::weak, 1000, 16};
std::vector<LinearScore> compare_ways_of_writing(const ComparisonPlan& plan, ThreadPool& pool);

}  // namespace tercet
