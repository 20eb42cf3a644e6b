// The (1+1) evolution strategy with a Cholesky update of its covariance (Igel, Suttorp and Hansen
// 2006), whose constants it has. It needs no gradient, and learns any scaling.
#pragma once

#include <vector>

#include "host/samplers/frugal/rounds.hpp"

namespace tercet::frugal {

// ln (L prior) in normal scores, which is what a search maximises.
double log_posterior(std::span<const double> score, double log_like);

class LocalSearch {
 public:
  LocalSearch(const std::vector<double>& start, double log_like, std::span<const double> step);

  // Takes an epoch of 15 + 8 d steps of all the searches, with one batch of calls for each step.
  static void advance(CallLog& calls, std::span<LocalSearch> searches, u32& stream);

  // Whether two epochs in a row gained next to nothing, or 10 + 2 d have passed.
  bool is_done() const { return quiet_epochs_ >= 2 || epochs_ >= 10 + 2 * dim_; }

  // A rough Laplace approximation at the best point. Its share is its part of the evidence.
  Cluster normal_fit(double log_z) const;

  std::vector<double> best;
  double best_value;
  // Each point that was better than the last, and its value.
  std::vector<double> trail;
  std::vector<double> trail_values;

 private:
  void tell(std::span<const double> trial, double log_like);
  void update_covariance();
  void end_epoch(double gain);

  int dim_;
  std::vector<double> factor_;  // By rows.
  std::vector<double> normal_;  // The last step, before the factor is applied.
  std::vector<double> evolution_path_;
  std::vector<double> curvatures_;  // As this epoch's failed steps imply them.
  double curvature_ = 0;            // Their median in the last epoch.
  double scale_ = 1;
  double success_rate_;
  int epochs_ = 0;
  int quiet_epochs_ = 0;
};

}  // namespace tercet::frugal
