#include "host/samplers/nested/live_points.hpp"

#include <bit>

#include "host/samplers/weighted_points.hpp"

namespace tercet {
namespace {

// As extend(), but the room doubles, so that the copies stay few.
double* grow(Buffer<double>& buffer, i64 count) {
  buffer.reserve(static_cast<i64>(std::bit_ceil<u64>(buffer.size() + count)));
  return extend(buffer, count);
}

}  // namespace

void LivePoints::add_places(int count, double birth) {
  grow(points, i64{count} * dim_);
  grow(log_like, count);
  upload<double>(births.device(), std::vector(count, birth), grow(births, count));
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
                  GatherRows{points.data(), dim_, dying, grow(dead_points, i64{count} * dim_)});
  device.for_each(count, GatherRows{births.data(), 1, dying, grow(dead_births, count)});
  points = gather_rows(device, points.data(), dim_, survivors);
  log_like = gather_rows(device, log_like.data(), 1, survivors);
  births = gather_rows(device, births.data(), 1, survivors);
}

std::vector<double> LivePoints::sum_new_points(int survivors, const WalkTally* tallies) const {
  return reduce(points.device(), 1, size() - survivors,
                NewcomerSums{{}, log_like.data(), survivors, tallies});
}

}  // namespace tercet
