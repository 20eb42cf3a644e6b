#include "host/models/graph/steps.hpp"

#include <algorithm>

namespace tercet::graph {
namespace {

i64 start_of(const Step::Address& at, int first_row) {
  return at.offset + i64{first_row} * at.advance;
}

// One operand, row by row.
template <int width, bool is_constant = false>
class Rows {
 public:
  Rows(const Step::Address& at, const Frame& frame, int first_row)
      : at_(frame.memory + start_of(at, first_row) * width), stride_(i64{at.stride} * width) {}

  Lanes& operator()(int row, int batch) const { return at_[row * stride_ + batch]; }

 private:
  Lanes* at_;
  i64 stride_;
};

template <int width>
class Rows<width, true> {
 public:
  Rows(const Step::Address& at, const Frame& frame, int first_row)
      : at_(frame.constants + start_of(at, first_row)), stride_(at.stride) {}

  Lanes operator()(int row, int /*batch*/) const { return Lanes(at_[row * stride_]); }

 private:
  const double* at_;
  i64 stride_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare.
#define TERCET_EACH(index, count) \
  _Pragma("GCC unroll 8") for (int index = 0; index < (count); ++index)
// NOLINTEND(bugprone-macro-parentheses)

// Bit k of `constants` says that operand k is one.
template <Op op, int width, int constants, bool is_single>
[[gnu::flatten]] void run_cheap(const Step& step, const Frame& frame, int first_row, int rows) {
  constexpr int second = arity_of(op) > 1 ? 1 : 0;
  constexpr int third = arity_of(op) > 2 ? 2 : 0;
  if (is_single) first_row = 0;
  const Rows<width> out(step.out, frame, first_row);
  const Rows<width, (constants & 1) != 0> a(step.in[0], frame, first_row);
  const Rows<width, (constants >> second & 1) != 0> b(step.in[second], frame, first_row);
  const Rows<width, (constants >> third & 1) != 0> c(step.in[third], frame, first_row);
  for (int row = 0; row < (is_single ? 1 : rows); ++row) {
    Lanes values[width];
    TERCET_EACH(k, width) values[k] = compute<op, Lanes>(a(row, k), b(row, k), c(row, k));
    TERCET_EACH(k, width) out(row, k) = values[k];
  }
}

template <Op op>
[[gnu::noinline, gnu::flatten]] void run_costly_in(const Step& step, const Frame& frame,
                                                   int first_row, int rows, int width) {
  const auto row_of = [&](const Step::Address& at, int row) {
    return frame.memory + (start_of(at, first_row) + i64{row} * at.stride) * width;
  };
  const bool is_run = arity_of(op) == 1 && step.in[0].stride == 1 && step.out.stride == 1;
  const int count = is_run ? rows * width : width;
  for (int row = 0; row < (is_run ? 1 : rows); ++row) {
    Lanes* out = row_of(step.out, row);
    const Lanes* a = row_of(step.in[0], row);
    const Lanes* b = arity_of(op) > 1 ? row_of(step.in[1], row) : a;
    const Lanes* c = arity_of(op) > 2 ? row_of(step.in[2], row) : a;
    for (int k = 0; k < count; ++k) {
      if constexpr (op == Op::look_up || op == Op::search) {
        out[k] = each_lane(a[k], [&](double x) {
          const double* table = frame.constants + step.in[1].offset;
          return op == Op::search ? search(table, step.length, x) : look_up(table, step.length, x);
        });
      } else {
        out[k] = compute<op>(a[k], b[k], c[k]);
      }
    }
  }
}

template <Op op, int width>
void run_costly(const Step& step, const Frame& frame, int first_row, int rows) {
  run_costly_in<op>(step, frame, first_row, rows, width);
}

template <int width>
Lanes* slot_at(const Frame& frame, int slot) {
  return frame.memory + i64{slot} * width;
}

template <int width>
void gather(const Step& step, const Frame& frame, int first_row, int rows) {
  const Rows<width> out(step.out, frame, first_row);
  const int* slots = frame.indices + start_of(step.in[0], first_row);
  for (int row = 0, shift = step.shift; row < rows; ++row) {
    const Lanes* from = slot_at<width>(frame, slots[row] + shift);
    TERCET_EACH(k, width) out(row, k) = from[k];
  }
}

enum class Into { one_slot, slots, indices };

// Without a second factor, bit 2 of `constants` is set.
template <Into into, int width, int constants>
[[gnu::flatten]] void accumulate(const Step& step, const Frame& frame, int first_row, int rows) {
  const Rows<width, (constants & 1) != 0> a(step.in[0], frame, first_row);
  const Rows<width, (constants & 2) != 0> b(step.in[1], frame, first_row);
  const auto plus_term = [&](const Lanes& sum, int row, int k) {
    return (constants & 4) != 0 ? sum + a(row, k) : xsimd::fma(a(row, k), b(row, k), sum);
  };
  const Lanes scale(step.scale);
  if constexpr (into == Into::one_slot) {
    // Two sums, so that the additions need not wait for each other.
    Lanes sums[2][width];
    TERCET_EACH(k, width) sums[0][k] = sums[1][k] = Lanes(0.0);
    for (int row = 0; row + 1 < rows; row += 2) {
      TERCET_EACH(k, width) sums[0][k] = plus_term(sums[0][k], row, k);
      TERCET_EACH(k, width) sums[1][k] = plus_term(sums[1][k], row + 1, k);
    }
    if (rows % 2 == 1) TERCET_EACH(k, width) sums[0][k] = plus_term(sums[0][k], rows - 1, k);
    Lanes* out = slot_at<width>(frame, step.out.offset);
    TERCET_EACH(k, width) out[k] = xsimd::fma(scale, sums[0][k] + sums[1][k], out[k]);
  } else {
    const auto start = static_cast<int>(start_of(step.out, first_row));
    for (int row = 0, stride = step.out.stride, shift = step.shift; row < rows; ++row) {
      Lanes* out = slot_at<width>(
          frame, into == Into::slots ? start + row * stride : frame.indices[start + row] + shift);
      TERCET_EACH(k, width) out[k] = xsimd::fma(scale, plus_term(Lanes(0.0), row, k), out[k]);
    }
  }
}

// For each of `count` lines, finish(line, sums) gets the sum over d of entry(line, d) factor(d).
template <int width, int count>
void multiply_lines(int first, int depth, const auto& entry, const auto& factor,
                    const auto& finish) {
  Lanes sums[count][width];
  TERCET_EACH(n, count) TERCET_EACH(k, width) sums[n][k] = Lanes(0.0);
  for (int d = 0; d < depth; ++d) {
    TERCET_EACH(n, count) {
      const Lanes weight(entry(first + n, d));
      TERCET_EACH(k, width) sums[n][k] = xsimd::fma(weight, factor(d, k), sums[n][k]);
    }
  }
  TERCET_EACH(n, count) TERCET_EACH(k, width) finish(first + n, k, sums[n][k]);
}

template <int width>
void multiply_all(int lines, int depth, const auto& entry, const auto& factor, const auto& finish) {
  constexpr int together = 8 / width;
  int line = 0;
  for (; line + together <= lines; line += together)
    multiply_lines<width, together>(line, depth, entry, factor, finish);
  for (; line < lines; ++line) multiply_lines<width, 1>(line, depth, entry, factor, finish);
}

template <int width>
[[gnu::flatten]] void product_row(const Step& step, const Frame& frame, int first_row, int rows) {
  const Rows<width> out(step.out, frame, first_row);
  const double* matrix = frame.constants + start_of(step.in[0], first_row);
  const Lanes* factors = slot_at<width>(frame, step.in[1].offset);
  const i64 length = step.length;
  multiply_all<width>(
      rows, step.length, [=](int row, int column) { return matrix[row * length + column]; },
      [=](int column, int k) { return factors[column * width + k]; },
      [=](int row, int k, const Lanes& sum) { out(row, k) = sum; });
}

template <int width>
[[gnu::flatten]] void product_back(const Step& step, const Frame& frame, int first_row, int rows) {
  const double* matrix = frame.constants + start_of(step.in[1], first_row);
  Lanes* out = slot_at<width>(frame, step.out.offset);
  const i64 length = step.length;
  multiply_all<width>(
      step.length, rows, [=](int column, int row) { return matrix[row * length + column]; },
      Rows<width>(step.in[0], frame, first_row),
      [=](int column, int k, const Lanes& sum) { out[column * width + k] += sum; });
}

template <int width>
void dot(const Step& step, const Frame& frame, int first_row, int rows) {
  const Rows<width> out(step.out, frame, first_row);
  const int length = step.length;
  const int* slots = frame.indices + start_of(step.in[0], first_row);
  for (int row = 0; row < rows; ++row, slots += 2 * length) {
    Lanes sums[width];
    TERCET_EACH(k, width) sums[k] = Lanes(0.0);
    for (int n = 0; n < length; ++n) {
      const Lanes* a = slot_at<width>(frame, slots[n]);
      const Lanes* b = slot_at<width>(frame, slots[length + n]);
      TERCET_EACH(k, width) sums[k] = xsimd::fma(a[k], b[k], sums[k]);
    }
    TERCET_EACH(k, width) out(row, k) = sums[k];
  }
}

template <int width>
void dot_back(const Step& step, const Frame& frame, int first_row, int rows) {
  const Rows<width> adjoints(step.in[0], frame, first_row);
  const int length = step.length;
  const i64 shift = i64{step.shift} * width;
  const int* slots = frame.indices + start_of(step.in[1], first_row);
  Lanes* const memory = frame.memory;
  for (int row = 0; row < rows; ++row, slots += 2 * length) {
    Lanes own[width];
    TERCET_EACH(k, width) own[k] = adjoints(row, k);
    for (int n = 0; n < length; ++n) {
      Lanes* a = memory + i64{slots[n]} * width;
      Lanes* b = memory + i64{slots[length + n]} * width;
      TERCET_EACH(k, width) a[shift + k] = xsimd::fma(own[k], b[k], a[shift + k]);
      TERCET_EACH(k, width) b[shift + k] = xsimd::fma(own[k], a[k], b[shift + k]);
    }
  }
}

#undef TERCET_EACH

// make(constant) for a number that is known only at run time.
template <int count>
Step::Run with_number(int number, const auto& make) {
  if constexpr (count > 1) {
    if (number != count - 1) return with_number<count - 1>(number, make);
  }
  return make(std::integral_constant<int, count - 1>());
}

template <int width>
Step::Run run_for(const Instruction& instruction, bool is_single) {
  int constants = 0;
  for (int k = 0; k < 3; ++k) constants |= instruction.in[k].place == Place::constant ? 1 << k : 0;
  switch (instruction.op) {
    case Op::gather:
      return gather<width>;
    case Op::product_row:
      return product_row<width>;
    case Op::product_back:
      return product_back<width>;
    case Op::dot:
      return dot<width>;
    case Op::dot_back:
      return dot_back<width>;
    case Op::accumulate:
      return with_number<6>(
          constants | (instruction.in[1].place == Place::none ? 4 : 0), [&](auto bits) {
            return instruction.out.place == Place::index ? accumulate<Into::indices, width, bits>
                   : instruction.out.stride != 0         ? accumulate<Into::slots, width, bits>
                                                         : accumulate<Into::one_slot, width, bits>;
          });
    default:
      return with_number<std::size(op_facts)>(int(instruction.op), [&](auto number) -> Step::Run {
        constexpr Op op = Op(number());
        if constexpr (is_cheap(op)) {
          return with_number<(1 << arity_of(op))>(constants, [&](auto bits) {
            return is_single ? run_cheap<op, width, bits, true> : run_cheap<op, width, bits, false>;
          });
        } else {
          return run_costly<op, width>;
        }
      });
  }
}

}  // namespace

Step step_for(const Instruction& instruction, int rows, int slots, int width) {
  const auto address = [&](const Operand& operand) {
    return operand.place == Place::local
               ? Step::Address{slots + operand.offset * std::min(rows, tile_rows), 1, 0}
               : Step::Address{operand.offset, operand.stride, operand.stride};
  };
  return {(width == 1   ? run_for<1>
           : width == 2 ? run_for<2>
                        : run_for<4>)(instruction, rows == 1),
          address(instruction.out),
          {address(instruction.in[0]), address(instruction.in[1]), address(instruction.in[2])},
          instruction.length,
          instruction.shift,
          instruction.scale};
}

}  // namespace tercet::graph
