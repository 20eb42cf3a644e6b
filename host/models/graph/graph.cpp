#include "host/models/graph/graph.hpp"

#include <algorithm>
#include <cmath>

namespace tercet::graph {
namespace {

// Shorter ones are written out, so that they stay inside the loop that uses them.
constexpr std::size_t shortest_list = 9;

u64 hash_of(const Node& node) {
  const auto field = [&](int k) { return u64{static_cast<u32>(node.fields[k])}; };
  return mix(mix(static_cast<u64>(node.op) << 32 | field(2), 1), field(0) << 32 | field(1)) *
             0xd6e8feb86659fd93ULL >>
         32;
}

}  // namespace

void compute_each(Op op, int count, const double* a, const double* b, const double* c,
                  double* out) {
  switch (op) {
#define TERCET_CASE(name, arity, cost, formula)                                   \
  case Op::name:                                                                  \
    for (int k = 0; k < count; ++k) out[k] = compute<Op::name>(a[k], b[k], c[k]); \
    break;
    TERCET_OPERATIONS(TERCET_CASE)
#undef TERCET_CASE
    default:
      throw std::logic_error("an operation has no formula");
  }
}

int Graph::add(const Node& node) {
  if (nodes_.size() + lists_.size() > most_size) throw TooLarge();
  nodes_.push_back(node);
  return size() - 1;
}

int Graph::intern(const Node& node) {
  const auto bucket_of = [&](const Node& wanted) -> int& {
    const std::size_t mask = buckets_.size() - 1;
    std::size_t at = hash_of(wanted) & mask;
    while (buckets_[at] >= 0 && nodes_[buckets_[at]] != wanted) at = (at + 1) & mask;
    return buckets_[at];
  };
  if (2 * nodes_.size() > buckets_.size()) {
    buckets_.assign(std::bit_ceil(4 * nodes_.size()), -1);
    for (int id = 0; id < size(); ++id) bucket_of(nodes_[id]) = id;
  }
  int& bucket = bucket_of(node);
  if (bucket < 0) bucket = add(node);
  return bucket;
}

int Graph::constant(double value) {
  // One kind of NaN, since a front end may give others a meaning.
  const auto bits = std::bit_cast<std::array<int, 2>>(std::isnan(value) ? std::nan("") : value);
  return intern({Op::constant, {bits[0], bits[1]}});
}

int Graph::apply(Op op, int a, int b, int c) {
  const int given[] = {a, b, c};
  double values[3] = {};
  int constants = 0;
  for (int k = 0; k < arity_of(op) && is_constant(given[k]); ++k, ++constants)
    values[k] = value_of(given[k]);
  if (constants == arity_of(op)) {
    compute_each(op, 1, &values[0], &values[1], &values[2], &values[0]);
    return constant(values[0]);
  }
  const int simpler = simplified(op, a, b, c);
  return simpler >= 0 ? simpler : intern({op, {a, b, c}});
}

// Or -1. Constants go to the right and signs outward, where they merge. A division becomes a
// reciprocal, which rows can share.
int Graph::simplified(Op op, int a, int b, int c) {
  const auto negated = [&](int id) {
    return nodes_[id].op == Op::negate ? nodes_[id].fields[0] : -1;
  };
  switch (op) {
    case Op::copy:
      return a;
    case Op::negate:
      return negated(a);
    case Op::add:
      if (is_constant(a)) return apply(op, b, a);
      if (negated(b) >= 0) return apply(Op::subtract, a, negated(b));
      if (negated(a) >= 0) return apply(Op::subtract, b, negated(a));
      return equals(b, 0) ? a : -1;
    case Op::subtract:
      if (is_constant(b)) return apply(Op::add, a, -value_of(b));
      if (negated(b) >= 0) return apply(Op::add, a, negated(b));
      return equals(a, 0) ? apply(Op::negate, b) : -1;
    case Op::multiply:
      return simplified_product(a, b);
    case Op::divide:
      return apply(Op::multiply, a, apply(Op::reciprocal, b));
    case Op::multiply_nonzero:
      if (equals(a, 0)) return a;
      return is_constant(a) || (is_constant(b) && std::isfinite(value_of(b)))
                 ? apply(Op::multiply, a, b)
                 : -1;
    case Op::select:
      if (is_constant(a)) return value_of(a) != 0 ? b : c;
      return b == c ? b : -1;
    default:
      return -1;
  }
}

int Graph::simplified_product(int a, int b) {
  if (is_constant(a)) return apply(Op::multiply, b, a);
  const Node left = nodes_[a];
  const Node right = nodes_[b];
  if (right.op != Op::constant) {
    if (left.op == Op::negate) return apply(Op::negate, apply(Op::multiply, left.fields[0], b));
    return right.op == Op::negate ? apply(Op::negate, apply(Op::multiply, a, right.fields[0])) : -1;
  }
  if (equals(b, 0)) return b;
  if (equals(b, 1)) return a;
  if (equals(b, -1)) return apply(Op::negate, a);
  return left.op == Op::negate ? apply(Op::multiply, left.fields[0], -value_of(b)) : -1;
}

int Graph::table(std::span<const double> values) {
  const auto [known, is_new] =
      known_tables_.try_emplace(hash_bytes(values), static_cast<int>(numbers_.size()));
  if (is_new && numbers_.size() + values.size() > 4 * most_size) throw TooLarge();
  if (is_new) numbers_.insert(numbers_.end(), values.begin(), values.end());
  return known->second;
}

int Graph::read_table(Op op, int a, int place, int length) {
  if (!is_constant(a)) return intern({op, {a, place, length}});
  return constant((op == Op::search ? search : look_up)(&numbers_[place], length, value_of(a)));
}

int Graph::with_list(Op op, std::span<const int> list, int length) {
  const auto [known, is_new] = known_lists_.try_emplace(mix(hash_bytes(list), u64(op)), size());
  if (!is_new) return known->second;
  const int id = add({op, {static_cast<int>(lists_.size()), length}});
  lists_.insert(lists_.end(), list.begin(), list.end());
  return id;
}

int Graph::vector(std::span<const int> elements) {
  return with_list(Op::vector, elements, static_cast<int>(elements.size()));
}

int Graph::sum(std::span<const int> terms) {
  std::vector<int> varying;
  double offset = 0;
  for (const int term : terms)
    is_constant(term) ? void(offset += value_of(term)) : varying.push_back(term);
  if (varying.size() >= shortest_list)
    return apply(Op::add, with_list(Op::sum, varying, static_cast<int>(varying.size())), offset);
  int total = constant(offset);
  for (const int term : varying) total = apply(Op::add, total, term);
  return total;
}

int Graph::dot(std::span<const int> left, std::span<const int> right) {
  std::vector<int> terms;
  std::vector<int> firsts;
  std::vector<int> seconds;
  for (std::size_t k = 0; k < left.size(); ++k) {
    if (is_constant(left[k]) || is_constant(right[k]) || left.size() < shortest_list) {
      terms.push_back(apply(Op::multiply, left[k], right[k]));
    } else {
      firsts.push_back(left[k]);
      seconds.push_back(right[k]);
    }
  }
  if (const auto length = static_cast<int>(firsts.size()); length > 0) {
    firsts.insert(firsts.end(), seconds.begin(), seconds.end());
    terms.push_back(with_list(Op::dot, firsts, length));
  }
  return sum(terms);
}

std::vector<int> Graph::multiply(std::span<const double> matrix, std::span<const int> factors) {
  const std::size_t width = factors.size();
  const std::size_t rows = matrix.size() / width;
  const std::size_t zeros = std::ranges::count(matrix, 0.0);
  std::vector<int> products(rows);
  if (width > 2 && rows >= shortest_list && 8 * (matrix.size() - zeros) > matrix.size()) {
    const int place = table(matrix);
    const int all = vector(factors);
    for (std::size_t row = 0; row < rows; ++row)
      products[row] = intern({Op::product_row, {all, static_cast<int>(place + row * width)}});
    return products;
  }
  std::vector<int> terms;
  for (std::size_t row = 0; row < rows; ++row, terms.clear()) {
    for (std::size_t k = 0; k < width; ++k) {
      if (const double entry = matrix[row * width + k]; entry != 0)
        terms.push_back(apply(Op::multiply, factors[k], entry));
    }
    products[row] = sum(terms);
  }
  return products;
}

std::span<const int> Graph::arguments(int id) const {
  const auto& [op, fields] = nodes_[id];
  if (op == Op::sum || op == Op::vector || op == Op::dot)
    return std::span(lists_).subspan(fields[0], fields[1] * (op == Op::dot ? 2 : 1));
  return std::span(fields).first(op == Op::product_row ? 1 : arity_of(op));
}

std::span<const double> Graph::numbers(int id) const {
  const auto& [op, fields] = nodes_[id];
  return std::span(numbers_).subspan(
      fields[1], op == Op::product_row ? nodes_[fields[0]].fields[1] : fields[2]);
}

}  // namespace tercet::graph
