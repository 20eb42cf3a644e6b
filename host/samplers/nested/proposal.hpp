// A mixture fitted to a nested run, from which to draw afresh.
//
// A posterior is a mixture of uniform densities on its likelihood's level sets, and the clusters
// of the live points describe just those sets. They become the components, and pilot draws
// correct their weights, so the drift of head-counts between modes does not reach the answer.
#pragma once

#include <vector>

#include "host/samplers/nested/descent.hpp"

namespace tercet {

struct ImportanceDraws {
  explicit ImportanceDraws(Device& device)
      : points(device), log_weights(device), log_like(device) {}

  i64 size() const { return log_weights.size(); }

  void reserve(i64 count, int dim) {
    points.reserve(count * dim);
    log_weights.reserve(count);
    log_like.reserve(count);
  }

  Buffer<double> points;  // [draw][dim], in the unit cube.
  Buffer<double> log_weights;
  Buffer<double> log_like;
};

class Proposal {
 public:
  // `peaks` are further components, from a scan.
  Proposal(RunContext& context, const Descent& descent, const std::vector<Cluster>& peaks);

  int size() const { return static_cast<int>(components_.size()); }
  Mixture mixture() const;

  // Effective draws per draw, in the last pilot.
  double efficiency() const { return efficiency_; }

  // Of the nested run that it was fitted to.
  u32 run() const { return run_; }

  void serialize(Fields& fields);

  void append_draws(RunContext& context, int count, ImportanceDraws& draws) const;

  // Fits the mixture to its own draws. Later draws come from new random streams.
  void adapt(const ImportanceDraws& draws);

 private:
  void add_levels(const Descent& descent);
  void add_pieces(const WeightedPoints& dead);
  void reweigh(const ImportanceDraws& draws, const Buffer<double>& weights);
  void cover_outliers(const ImportanceDraws& draws, const Buffer<double>& weights, double ess);
  void keep_heavier_than(double least);
  void publish();

  int dim_;
  u32 run_;
  u32 stage_;
  double efficiency_ = 0;
  double prior_share_ = 0;
  double log_unit_ = 0;
  std::vector<Cluster> components_;  // A share is the component's weight.
  EllipsoidTable table_;
};

}  // namespace tercet
