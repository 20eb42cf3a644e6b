// Points that belong to a few classes, such as modes.
#pragma once

#include <span>
#include <vector>

#include "host/stats/point_cloud.hpp"

namespace tercet {

// One for each point, in the points' device.
struct Labels {
  Buffer<int> values;
  int count;  // Each is from 0 to count - 1.
};

// Every point has the label 0.
Labels single_label(const PointCloud& points);

// A value above k of the rising `edges`, and no more, gets label_of_gap[k], or without those k.
Labels label_by_edges(Device& device, std::span<const double> values, std::span<const double> edges,
                      std::vector<int> label_of_gap = {});

// The share of the weight that has each label.
std::vector<double> shares_by_label(const PointCloud& points, const Labels& labels);

// How often consecutive draws of one chain differ in their labels, or in having the given one.
std::size_t count_crossings(const Labels& labels, int chains);
std::size_t count_crossings(const Labels& labels, int chains, int label);

// The rows that have each label, in their order.
class RowGroups {
 public:
  // The labels are those of `rows`, whose list must outlive it.
  RowGroups(const Labels& labels, RowList rows);
  explicit RowGroups(const Labels& labels) : RowGroups(labels, {nullptr, labels.values.size()}) {}

  const std::vector<RowList>& all() const { return groups_; }
  RowList operator[](int label) const { return groups_[label]; }

 private:
  Buffer<u32> sorted_;
  std::vector<RowList> groups_;
};

// Group 1 has the values above the threshold, and group 0 the rest.
RowGroups divide_at(Device& device, std::span<const double> values, double threshold);

}  // namespace tercet
