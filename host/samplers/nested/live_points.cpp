#include "host/samplers/nested/live_points.hpp"

#include <bit>

#include "host/stats/point_cloud.hpp"
#include "kernels/reductions/unit_points.hpp"

namespace tercet {
namespace {

// Returns the new places. The room doubles, so that the copies stay few.
double* extend(Buffer<double>& buffer, i64 count) {
  const i64 before = buffer.size();
  buffer.reserve(static_cast<i64>(std::bit_ceil<u64>(before + count)));
  buffer.resize(before + count);
  return buffer.data() + before;
}

}  // namespace

void LivePoints::add_places(int count, double birth) {
  extend(points, i64{count} * dim_);
  extend(log_like, count);
  upload<double>(births.device(), std::vector(count, birth), extend(births, count));
}

void LivePoints::add_from_prior(int count, u64 seed, u32 run) {
  const int first = size();
  add_places(count, -infinity());
  points.device().for_each(count, DrawLivePoints{seed, run, first, dim_, points.data()}, 8 * dim_);
}

std::vector<double> LivePoints::rank() {
  Buffer<double> sorted(log_like.device(), size());
  order_.reset(size());
  sorted.device().sort(log_like.data(), size(), sorted.data(), order_.data());
  return sorted.download();
}

void LivePoints::remove_lowest(int count, Buffer<double>& dead_points,
                               Buffer<double>& dead_births) {
  Device& device = points.device();
  const RowList dying = {order_.data(), count};
  const RowList survivors = {order_.data() + count, size() - count};
  device.for_each(count,
                  GatherRows{points.data(), dim_, dying, extend(dead_points, i64{count} * dim_)});
  device.for_each(count, GatherRows{births.data(), 1, dying, extend(dead_births, count)});
  points = gather_rows(device, points.data(), dim_, survivors);
  log_like = gather_rows(device, log_like.data(), 1, survivors);
  births = gather_rows(device, births.data(), 1, survivors);
}

Newcomers LivePoints::judge_newcomers(int survivors, const WalkTally* tallies) const {
  using Of = NewcomerSums;
  const std::vector<double> sums =
      reduce(points.device(), 1, size() - survivors, Of{{}, log_like.data(), survivors, tallies});
  return {sums[Of::rank_excess], sums[Of::steps], sums[Of::accepted_steps], sums[Of::jumps],
          sums[Of::accepted_jumps]};
}

}  // namespace tercet
