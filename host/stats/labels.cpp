#include "host/stats/labels.hpp"

#include <algorithm>
#include <numeric>

#include "host/stats/half_chains.hpp"
#include "kernels/reductions/labels.hpp"

namespace tercet {
namespace {

LabelBatches tally_labels(const Labels& labels, WeightList weights, Buffer<double>& tallies) {
  LabelBatches batches = {labels.values.data(), labels.values.size(), labels.count, nullptr};
  tallies.reset(batches.count() * labels.count);
  batches.tallies = tallies.data();
  tallies.device().for_each(batches.count(), TallyLabels{batches, weights}, LabelBatches::length);
  return batches;
}

}  // namespace

Labels single_label(const PointCloud& points) {
  Labels labels = {Buffer<int>(*points.device, points.all_rows().count), 1};
  labels.values.clear();
  return labels;
}

Labels label_by_edges(Device& device, std::span<const double> values, std::span<const double> edges,
                      std::vector<int> label_of_gap) {
  if (label_of_gap.empty()) {
    label_of_gap.resize(edges.size() + 1);
    std::iota(label_of_gap.begin(), label_of_gap.end(), 0);
  }
  Labels labels = {Buffer<int>(device, std::ssize(values)), std::ranges::max(label_of_gap) + 1};
  Mirror<const double> sent_edges(device, edges);
  Mirror<const int> sent_labels(device, label_of_gap);
  device.for_each(labels.values.size(),
                  LabelByEdges{values.data(), sent_edges.data(), static_cast<int>(edges.size()),
                               sent_labels.data(), labels.values.data()});
  return labels;
}

std::vector<double> shares_by_label(const PointCloud& points, const Labels& labels) {
  Buffer<double> tallies(*points.device);
  const i64 batches = tally_labels(labels, points.weight_list(), tallies).count();
  std::vector<double> shares =
      reduce(*points.device, labels.count, batches, FoldValues<Add>{{}, tallies.data(), batches});
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

std::size_t count_crossings(const Labels& labels, int chains) {
  return count_crossings(labels, chains, LabelCrossings::any_label);
}

std::size_t count_crossings(const Labels& labels, int chains, int label) {
  if (chains == 0 || labels.count == 1 || labels.values.size() == 0) return 0;
  Device& device = labels.values.device();
  const i64 length = diagnostics::chain_length(labels.values.size(), chains);
  Buffer<double> of_chains(device, chains);
  device.reduce(chains, length - 1, LabelCrossings{{}, labels.values.data(), length, label},
                of_chains.data());
  return static_cast<std::size_t>(
      reduce(device, 1, chains, FoldValues<Add>{{}, of_chains.data(), chains}).front());
}

RowGroups::RowGroups(const Labels& labels, RowList rows)
    : sorted_(labels.values.device()), groups_(labels.count, rows) {
  if (labels.count == 1 || rows.count == 0) return;
  Device& device = sorted_.device();
  sorted_.reset(rows.count);
  Buffer<double> places(device);
  const LabelBatches batches = tally_labels(labels, {nullptr}, places);
  device.cumulate(places.data(), places.size(), places.data());
  device.for_each(batches.count(), PlaceByLabel{batches, rows, sorted_.data()},
                  LabelBatches::length);
  std::vector<double> starts(labels.count + 1, rows.count);
  device.copy(Direction::download, {starts.data(), places.data(), sizeof(double), groups_.size(),
                                    sizeof(double), sizeof(double) * batches.count()});
  for (int label = 0; label < labels.count; ++label) {
    groups_[label] = {sorted_.data() + static_cast<i64>(starts[label]),
                      static_cast<i64>(starts[label + 1] - starts[label])};
  }
}

RowGroups divide_at(Device& device, std::span<const double> values, double threshold) {
  return RowGroups(label_by_edges(device, values, {&threshold, 1}));
}

}  // namespace tercet
