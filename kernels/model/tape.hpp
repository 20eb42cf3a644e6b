// The record of a reverse-mode derivative, in memory that the caller owns. V is double or a batch.
#pragma once

#include "kernels/portable.hpp"

namespace tercet::model {

template <class V, class Tracking>
struct Number;

template <class V>
struct Reverse;

// So many rows of a matrix share each load of a vector in SIMD lanes. A GPU's thread has no lanes.
template <class V>
inline constexpr int rows_per_block = lanes_of<V> > 1 ? 8 : 1;

// Nodes 1 to `inputs` are the parameters. Node 0 stands for all constants, and soaks up their
// adjoints.
template <class V>
class Tape {
  struct Node {
    int first;
    int second;         // With a row, the length of the run of nodes from `first`.
    const double* row;  // If not null, the node is the dot product of the row with that run.
  };
  static constexpr int outside = -1;  // As the length of a run: see record_outside().
  static constexpr int listed = -1;   // As its first node: see record_listed_dot().
  static constexpr int paired = -2;   // Likewise: see record_products().
  using Real = Number<V, Reverse<V>>;

 public:
  TERCET_HD static constexpr i64 bytes_for(i64 nodes) {
    return nodes * (3 * sizeof(V) + sizeof(Node));
  }

  // The capacity must exceed the inputs by at least two.
  TERCET_HD Tape(void* memory, int capacity, int inputs)
      : adjoints_(static_cast<V*>(memory)),
        slopes_(adjoints_ + capacity),
        nodes_(reinterpret_cast<Node*>(slopes_ + 2 * i64{capacity})),
        capacity_(capacity),
        size_(inputs + 1),
        most_(size_) {
    TERCET_UNROLL_SIZED
    for (int node = 0; node < size_; ++node) adjoints_[node] = V(0.0);
  }

  TERCET_HD int size() const { return size_; }

  // If this passes the capacity, nodes were lost and the adjoints mean nothing.
  TERCET_HD int nodes_needed() const { return larger_of(most_, size_) + 1; }
  TERCET_HD bool overflowed() const { return nodes_needed() > capacity_; }

  TERCET_HD V& adjoint(int node) { return adjoints_[node]; }

  TERCET_HD int record(const V& first_slope, int first, const V& second_slope, int second) {
    const int node = add({first, second, nullptr});
    slopes_[2 * node] = first_slope;
    slopes_[2 * node + 1] = second_slope;
    return node;
  }

  TERCET_HD int record_dot(const double* row, int first, int count) {
    return add({first, count, row});
  }

  // With any nodes. They are listed, two to a place, before the product's own.
  template <class NodeAt>
  TERCET_HD int record_listed_dot(const double* row, int count, const NodeAt& node_at) {
    for (int j = 0; j < count && size_ + count / 2 < capacity_; j += 2)
      nodes_[size_ + j / 2] = {node_at(j), j + 1 < count ? node_at(j + 1) : 0, nullptr};
    size_ += size_ < 1 << 30 ? (count + 1) / 2 : 0;
    return add({listed, count, row});
  }

  // The sum of a[k] b[k]. The numbers are read again when it is unwound, so they must not change.
  TERCET_HD int record_products(const Real* a, const Real* b, int count) {
    add({0, 0, reinterpret_cast<const double*>(b)});
    return add({paired, count, reinterpret_cast<const double*>(a)});
  }

  // A number that was computed outside the model. Its adjoint will take its place.
  TERCET_HD int record_outside(double* place) { return add({0, outside, place}); }

  // Passes the adjoints of the nodes from `mark` on to their parents, and forgets those nodes.
  TERCET_HD void unwind(int mark) {
    unwind_row(mark);
    pass_on_block();
  }

  // The same within a loop over rows. The adjoints of products may wait for those of later rows.
  TERCET_HD void unwind_row(int mark) {
    most_ = larger_of(most_, size_);
    TERCET_UNROLL_SIZED
    for (int node = overflowed() ? 0 : size_ - 1; node >= mark; --node) {
      if (lanes_of<V> != 1 && node < block_.end) pass_on_block();
      const V adjoint = adjoints_[node];
      const Node parents = nodes_[node];
      if (parents.first < 0) {
        if (parents.first == paired) {
          unwind_products(adjoints_, parents, nodes_[--node], adjoint);
          continue;
        }
        node -= (parents.second + 1) / 2;
        for (int j = 0; j < parents.second; ++j) {
          const Node& pair = nodes_[node + j / 2];
          adjoints_[j % 2 == 0 ? pair.first : pair.second] += parents.row[j] * adjoint;
        }
        continue;
      }
      if (parents.row != nullptr) {
        if constexpr (lanes_of<V> == 1) {
          if (parents.second == outside) *const_cast<double*>(parents.row) = adjoint;
          add_rows<1>(&parents.row, &adjoint, adjoints_ + parents.first, parents.second);
        } else {
          add_to_block(parents, adjoint);
        }
        continue;
      }
      // A branch that select() did not take may have a NaN slope, and must pass on nothing.
      const auto unused = adjoint == V(0.0);
      adjoints_[parents.first] += select(unused, adjoint, adjoint * slopes_[2 * node]);
      if (parents.second != 0)
        adjoints_[parents.second] += select(unused, adjoint, adjoint * slopes_[2 * node + 1]);
    }
    size_ = mark;
  }

 private:
  TERCET_HD static int larger_of(int a, int b) { return a > b ? a : b; }

  // Products with one run of nodes, whose adjoints have yet to be passed on.
  struct Block {
    V adjoints[rows_per_block<V>];
    const double* rows[rows_per_block<V>];
    int count = 0;
    int first = 0;
    int end = 0;
  };

  template <int count>
  TERCET_HD static void add_rows(const double* const* rows, const V* adjoints, V* run, int length) {
    V factors[count];
    const double* own[count];
    for (int k = 0; k < count; ++k) {
      factors[k] = adjoints[k];
      own[k] = rows[k];
    }
    for (int j = 0; j < length; ++j) {
      V sum = run[j];
      for (int k = 0; k < count; ++k) sum += own[k][j] * factors[k];
      run[j] = sum;
    }
  }

  TERCET_HD void add_to_block(const Node& product, const V& adjoint) {
    const int end = product.first + product.second;
    if (block_.count == rows_per_block<V> || block_.first != product.first || block_.end != end)
      pass_on_block();
    block_.first = product.first;
    block_.end = end;
    block_.rows[block_.count] = product.row;
    block_.adjoints[block_.count++] = adjoint;
  }

  TERCET_HD void pass_on_block() {
    if constexpr (lanes_of<V> != 1) {
      if (block_.count > 0) add_block(block_, adjoints_);
      block_.count = block_.end = 0;
    }
  }

  TERCET_OUT_OF_LINE static void add_block(const Block& block, V* adjoints) {
    V* run = adjoints + block.first;
    const int length = block.end - block.first;
    if (block.count == rows_per_block<V>)
      return add_rows<rows_per_block<V>>(block.rows, block.adjoints, run, length);
    for (int k = 0; k < block.count; ++k)
      add_rows<1>(block.rows + k, block.adjoints + k, run, length);
  }

  // Out of line, since most models have none and would compile it for each of their densities.
#ifdef __CUDACC__
  TERCET_HD
#else
  TERCET_OUT_OF_LINE
#endif
  static void unwind_products(V* adjoints, Node own, Node before, V adjoint) {
    const auto* a = reinterpret_cast<const Real*>(own.row);
    const auto* b = reinterpret_cast<const Real*>(before.row);
    const auto unused = adjoint == V(0.0);
    TERCET_UNROLL_SIZED
    for (int k = 0; k < own.second; ++k) {
      adjoints[a[k].track.node] += select(unused, adjoint, adjoint * b[k].value);
      adjoints[b[k].track.node] += select(unused, adjoint, adjoint * a[k].value);
    }
  }

  // Past the capacity, every node shares the last place.
  TERCET_HD int add(Node parents) {
    const int node = size_ < capacity_ ? size_ : capacity_ - 1;
    size_ += size_ < 1 << 30 ? 1 : 0;
    nodes_[node] = parents;
    adjoints_[node] = V(0.0);
    return node;
  }

  V* adjoints_;
  V* slopes_;
  Node* nodes_;
  int capacity_;
  int size_;
  int most_;
  Block block_;
};

}  // namespace tercet::model
