// Resampling: points picked in proportion to their weight.
#pragma once

#include "host/stats/point_cloud.hpp"

namespace tercet {

// The weights of some rows, laid end to end in the device's memory. There is at least one row.
class Strata {
 public:
  Strata(Device& device, WeightList weights, RowList among);

  // It may wait for the device.
  double total() const;

  // A row from each of `count` equal strata, in order. The place within stratum k is the fractional
  // part of offset + k * turn, so without a turn this is systematic resampling.
  Buffer<u32> pick(i64 count, double offset = 0.5, double turn = 0) const;

 private:
  RowList among_;
  Buffer<double> running_weights_;  // Empty if all weights are 1.
};

// Picks at most `most` rows, spread evenly through the points by weight.
Buffer<u32> spread_rows(const PointCloud& points, i64 most);

}  // namespace tercet
