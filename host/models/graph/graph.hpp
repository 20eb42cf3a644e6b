// The model graph: every number that a likelihood computes, as one node.
//
// It has no arrays or loops, so vectorised code and a loop over rows give the same graph.
// roll.hpp finds the loops again. Nodes are numbered so that arguments come before their users.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <stdexcept>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kernels/graph/operations.hpp"

namespace tercet::graph {

struct OpFacts {
  std::string_view name;
  int arity;
  int cost;
};

inline constexpr OpFacts op_facts[] = {
#define TERCET_FACTS(name, arity, cost, formula) {#name, arity, cost},
    TERCET_OPERATIONS(TERCET_FACTS)
#undef TERCET_FACTS
        {"look_up", 1, 6},
    {"search", 1, 40}};

// Whether it works on up to three numbers alone, or on one and a table.
constexpr bool is_elementwise(Op op) { return op <= Op::search; }
constexpr int arity_of(Op op) { return is_elementwise(op) ? op_facts[int(op)].arity : 0; }
constexpr bool is_cheap(Op op) { return op <= Op::maximum; }

// Its value does not change with a small change of any argument.
constexpr bool is_stepwise(Op op) {
  return op == Op::less || op == Op::less_equal || op == Op::equal || op == Op::floor ||
         op == Op::rint || op == Op::look_up || op == Op::search;
}

// Besides arguments, the fields hold:
//   input               its number;
//   constant            its bits;
//   look_up, search     after the argument, the table's place among the numbers, and its length;
//   sum, vector, dot    a place among the lists, and a length. A dot's second factors follow;
//   product_row         a vector, and the place of its coefficients among the numbers.
struct Node {
  Op op;
  int fields[3] = {-1, -1, -1};

  bool operator==(const Node&) const = default;
};

class TooLarge : public std::length_error {
 public:
  TooLarge() : std::length_error("it has too many operations") {}
};

// It folds constants, and makes no node twice.
class Graph {
 public:
  // In nodes and entries of lists. Where there are more, NumPy's overhead is slight anyway.
  static constexpr std::size_t most_size = 1 << 25;

  int input() { return add({Op::input, {inputs_++}}); }
  int constant(double value);
  int apply(Op op, int a, int b = -1, int c = -1);
  int apply(Op op, int a, double b) { return apply(op, a, constant(b)); }
  int apply(Op op, double a, int b) { return apply(op, constant(a), b); }
  // For look_up and search. A table's place comes from table().
  int read_table(Op op, int a, int place, int length);
  int table(std::span<const double> values);

  int sum(std::span<const int> terms);
  int dot(std::span<const int> left, std::span<const int> right);
  // Of a matrix that is stored by rows.
  std::vector<int> multiply(std::span<const double> matrix, std::span<const int> factors);
  int vector(std::span<const int> elements);

  int size() const { return static_cast<int>(nodes_.size()); }
  int inputs() const { return inputs_; }
  const Node& operator[](int id) const { return nodes_[id]; }
  bool is_constant(int id) const { return nodes_[id].op == Op::constant; }
  bool equals(int id, double value) const { return is_constant(id) && value_of(id) == value; }
  double value_of(int id) const {
    return std::bit_cast<double>(std::array{nodes_[id].fields[0], nodes_[id].fields[1]});
  }
  std::span<const int> arguments(int id) const;
  // A node's table or coefficients.
  std::span<const double> numbers(int id) const;

 private:
  int add(const Node& node);
  int intern(const Node& node);
  int with_list(Op op, std::span<const int> list, int length);
  int simplified(Op op, int a, int b, int c);
  int simplified_product(int a, int b);

  std::vector<Node> nodes_;
  std::vector<int> buckets_ = std::vector<int>(64, -1);
  std::vector<int> lists_;
  std::vector<double> numbers_;
  std::unordered_map<u64, int> known_lists_;
  std::unordered_map<u64, int> known_tables_;
  int inputs_ = 0;
};

// An operation of TERCET_OPERATIONS at `count` points.
void compute_each(Op op, int count, const double* a, const double* b, const double* c, double* out);

template <class T>
u64 hash_bytes(std::span<const T> values) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

inline u64 mix(u64 hash, u64 value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
  return hash ^ (hash >> 29);
}

}  // namespace tercet::graph
