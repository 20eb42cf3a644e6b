// Giving points labels from zero up, and sorting them by label.
#pragma once

#include "kernels/reductions/reduce.hpp"
#include "kernels/reductions/rows.hpp"

namespace tercet {

// By how many of the rising edges lie below a value.
struct LabelByEdges {
  const double* values;
  const double* edges;
  int edge_count;  // At least 1.
  const int* label_of_gap;
  int* labels;

  TERCET_HD void operator()(i64 i) const {
    const double value = values[i];
    // A bisection with no branch to mispredict.
    int below = 0;
    for (int left = edge_count; left > 1; left -= left / 2)
      below += static_cast<int>(edges[below + left / 2 - 1] < value) * (left / 2);
    labels[i] = label_of_gap[below + static_cast<int>(edges[below] < value)];
  }
};

// A point's coordinate across a cut is the sum of slope * (parameter - origin) over its terms.
struct CutTerm {
  const double* parameter;
  double origin;
  double slope;
};

// A node of a binary tree. Without terms it is a leaf, and `next` is its label.
struct CutNode {
  int first_term;
  int end_term;
  double threshold;
  int next;  // The child below the threshold. The other follows it.
};

struct LabelByCuts {
  const CutNode* nodes;
  const CutTerm* terms;
  RowList rows;
  int* labels;

  TERCET_HD void operator()(i64 i) const {
    const i64 row = rows[i];
    const CutNode* node = nodes;
    while (node->first_term < node->end_term) {
      double coordinate = 0;
      for (int k = node->first_term; k < node->end_term; ++k)
        coordinate += terms[k].slope * (terms[k].parameter[row] - terms[k].origin);
      node = nodes + node->next + static_cast<int>(!(coordinate < node->threshold));
    }
    labels[i] = node->next;
  }
};

// One thread takes a batch of points, and has a tally of its own for each label.
struct LabelBatches {
  static constexpr int length = 512;

  const int* labels;
  i64 points;
  int label_count;
  double* tallies;  // [label][batch]

  TERCET_HD i64 count() const { return (points + length - 1) / length; }
  TERCET_HD i64 end(i64 batch) const { return batch + 1 < count() ? (batch + 1) * length : points; }
  TERCET_HD double& tally(int label, i64 batch) const { return tallies[label * count() + batch]; }
};

struct TallyLabels {
  LabelBatches batches;
  WeightList weights;

  TERCET_HD void operator()(i64 batch) const {
    for (int label = 0; label < batches.label_count; ++label) batches.tally(label, batch) = 0;
    for (i64 i = batch * LabelBatches::length; i < batches.end(batch); ++i)
      batches.tally(batches.labels[i], batch) += weights[i];
  }
};

// A stable counting sort, given the running sums of the counts. Each tally is left at the place of
// its first row.
struct PlaceByLabel {
  LabelBatches batches;
  RowList rows;
  u32* sorted;

  TERCET_HD void operator()(i64 batch) const {
    for (i64 i = batches.end(batch) - 1; i >= batch * LabelBatches::length; --i)
      sorted[static_cast<i64>(--batches.tally(batches.labels[i], batch))] = rows[i];
  }
};

// A row is a chain, and an element one of its steps.
struct LabelCrossings : Sums<1> {
  static constexpr int any_label = -1;

  const int* labels;
  i64 chain_length;
  int label;  // Only steps into or out of it count.

  TERCET_HD Terms operator()(i64 chain, i64 step) const {
    const int from = labels[chain * chain_length + step];
    const int to = labels[chain * chain_length + step + 1];
    const bool crosses = label == any_label ? from != to : (from == label) != (to == label);
    return {crosses ? 1.0 : 0.0};
  }
};

struct HasLabel {
  const int* labels;
  int label;

  TERCET_HD double operator()(i64 i) const { return labels[i] == label ? 1 : 0; }
};

}  // namespace tercet
