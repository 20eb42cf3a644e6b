#include "host/models/graph/gpu_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "cuda/gpu_model.hpp"

namespace tercet::graph {
namespace {

// Slots from `low` up to `high`.
struct Span {
  int low;
  int high;

  bool meets(const Span& other) const { return low < other.high && other.low < high; }
};

class LoopWriter {
 public:
  LoopWriter(const Program& program, const Loop& loop, GpuLoop& plan)
      : program_(program), loop_(loop), plan_(plan) {
    plan.most_shards = shards_for_rows(loop.rows);
    if (plan.most_shards > 1) plan_partials();
  }

  std::string text() {
    std::string body;
    for (const Instruction& each : loop_.body) body += "        " + statement(each) + "\n";
    std::string before;
    std::string after;
    for (int k = 0; k < loop_.registers; ++k) before += fmt::format("      double r{};\n", k);
    for (const auto& [slot, is_private] : sums_) {
      before += fmt::format("      double sum{} = 0;\n", slot);
      after +=
          fmt::format("      {} += sum{};\n", target(std::to_string(slot), slot, is_private), slot);
    }
    return fmt::format(
        "      for (int k = 0; k < {}; ++k) t.partial(k) = 0;\n{}"
        "      for (int row = t.shard; row < {}; row += shards) {{\n{}      }}\n{}",
        plan_.targets.size(), before, loop_.rows, body, after);
  }

 private:
  static bool adds(const Instruction& each) { return each.op >= Op::accumulate; }

  Span span_of(const Instruction& each) const {
    const Operand& at = each.op == Op::dot_back ? each.in[1] : each.out;
    if (each.op == Op::product_back) return {at.offset, at.offset + each.length};
    if (at.place == Place::slot) {
      const int last = at.offset + (loop_.rows - 1) * at.stride;
      return {std::min(at.offset, last), std::max(at.offset, last) + 1};
    }
    const auto range = std::ranges::minmax(
        std::span(program_.indices).subspan(at.offset, std::size_t(loop_.rows) * at.stride));
    return {range.min + each.shift, range.max + each.shift + 1};
  }

  // Shards add straight to slots that only one row touches. For the others each has its own sums.
  void plan_partials() {
    std::vector<const Instruction*> direct;
    std::vector<Span> spans;
    for (const Instruction& each : loop_.body) {
      if (!adds(each)) continue;
      const Span span = span_of(each);
      const auto clashes = [&](const Instruction* other) {
        return other->out != each.out && span_of(*other).meets(span);
      };
      if (each.op == Op::accumulate && each.out.place == Place::slot && each.out.stride != 0 &&
          std::ranges::none_of(direct, clashes)) {
        direct.push_back(&each);
      } else {
        private_.push_back(&each);
        spans.push_back(span);
      }
    }
    std::ranges::sort(spans, {}, &Span::low);
    for (const Span& span : spans) {
      for (int slot = std::max(span.low, plan_.targets.empty() ? 0 : plan_.targets.back() + 1);
           slot < span.high; ++slot)
        plan_.targets.push_back(slot);
    }
    // Clearing and adding the partial sums should not outweigh the rows.
    plan_.most_shards = static_cast<int>(std::clamp<i64>(
        i64{4} * loop_.rows * std::ssize(loop_.body) / (1 + std::ssize(plan_.targets)), 1,
        plan_.most_shards));
  }

  // `lowest` is any slot of the span that `slot` lies in.
  std::string target(const std::string& slot, int lowest, bool is_private) const {
    if (!is_private) return fmt::format("t.slot({})", slot);
    const auto place = std::ranges::lower_bound(plan_.targets, lowest) - plan_.targets.begin();
    return fmt::format("t.partial({} + {})", slot, place - lowest);
  }

  static std::string place_of(const Operand& at) {
    return at.stride == 0 ? std::to_string(at.offset)
                          : fmt::format("{} + row * {}", at.offset, at.stride);
  }

  std::string value(const Operand& at) const {
    if (at.place == Place::none) return "1.0";
    if (at.place == Place::local) return fmt::format("r{}", at.offset);
    return fmt::format(fmt::runtime(at.place == Place::slot       ? "t.slot({})"
                                    : at.place == Place::constant ? "constants[{}]"
                                                                  : "indices[{}]"),
                       place_of(at));
  }

  std::string addition(const Instruction& each) {
    const bool is_private = std::ranges::count(private_, &each) > 0;
    const auto into = [&](const std::string& slot) {
      return target(slot, is_private ? span_of(each).low : 0, is_private);
    };
    const auto sum_for = [&](int slot) {
      sums_[slot] = is_private;
      return fmt::format("sum{}", slot);
    };
    const auto& [a, b, unused] = each.in;
    if (each.op == Op::dot_back) {
      return fmt::format(
          "for (int k = 0; k < {0}; ++k) {{ const int i = indices[{1} + k], j = indices[{1} + {0} "
          "+ k]; {2} += {4} * t.slot(j); {3} += {4} * t.slot(i); }}",
          each.length, place_of(b), into(fmt::format("i + {}", each.shift)),
          into(fmt::format("j + {}", each.shift)), value(a));
    }
    if (each.op == Op::product_back) {
      return fmt::format("for (int k = 0; k < {}; ++k) {} += {} * constants[{} + k];", each.length,
                         into(fmt::format("{} + k", each.out.offset)), value(a), place_of(b));
    }
    const std::string left = each.out.place == Place::index
                                 ? into(fmt::format("{} + {}", value(each.out), each.shift))
                             : each.out.stride == 0 && loop_.rows > 1 ? sum_for(each.out.offset)
                                                                      : into(place_of(each.out));
    return fmt::format("{} += __builtin_bit_cast(double, {:#x}ULL) * ({} * {});", left,
                       std::bit_cast<u64>(each.scale), value(a), value(b));
  }

  std::string statement(const Instruction& each) {
    if (adds(each)) return addition(each);
    const auto& [a, b, c] = each.in;
    const std::string out = value(each.out);
    if (each.op == Op::gather)
      return fmt::format("{} = t.slot({} + {});", out, value(a), each.shift);
    if (each.op == Op::look_up || each.op == Op::search) {
      return fmt::format("{} = {}(constants + {}, {}, {});", out, op_facts[int(each.op)].name,
                         b.offset, each.length, value(a));
    }
    if (is_elementwise(each.op)) {
      return fmt::format("{} = compute<Op::{}, double>({}, {}, {});", out,
                         op_facts[int(each.op)].name, value(a), value(b), value(c));
    }
    return fmt::format(
        "{{ double sum = 0; for (int k = 0; k < {}; ++k) sum += {}; {} = sum; }}", each.length,
        each.op == Op::dot
            ? fmt::format("t.slot(indices[{0} + k]) * t.slot(indices[{0} + {1} + k])", place_of(a),
                          each.length)
            : fmt::format("constants[{} + k] * t.slot({} + k)", place_of(a), b.offset),
        out);
  }

  const Program& program_;
  const Loop& loop_;
  GpuLoop& plan_;
  std::vector<const Instruction*> private_;
  std::map<int, bool> sums_;  // Slots that all rows add to, and whether through partial sums.
};

}  // namespace

bool is_large_product(const Loop& loop) {
  const Instruction& only = loop.body[0];
  const Operand& rows = only.op == Op::product_row ? only.out : only.in[0];
  return loop.body.size() == 1 && (only.op == Op::product_row || only.op == Op::product_back) &&
         rows.place == Place::slot && rows.stride == 1 &&
         1.0 * loop.rows * only.length >= large_product;
}

GpuSource gpu_source(const Program& program, const Pass& pass) {
  GpuSource source;
  std::string cases;
  for (const Loop& loop : pass.loops) {
    GpuLoop& plan = source.loops.emplace_back();
    if (!is_large_product(loop)) {
      cases += fmt::format("    if (loop == {}) {{\n{}    }}\n", source.loops.size() - 1,
                           LoopWriter(program, loop, plan).text());
    } else if (const Instruction& only = loop.body[0]; only.op == Op::product_back) {
      plan.targets.resize(only.length);
      std::iota(plan.targets.begin(), plan.targets.end(), only.out.offset);
    }
  }
  source.text = fmt::format(R"(#include "cuda/entry_point.hpp"
#include "kernels/graph/loop_call.hpp"
namespace tercet::graph {{
struct Kernel : LoopCall {{
  TERCET_HD void operator()(i64 index) const {{
    const LoopThread t(*this, index);
    if (pending[t.point] == 0) return;
{}  }}
}};
}}
TERCET_ENTRY_POINT(tercet::graph::Kernel)
)",
                            cases);
  return source;
}

}  // namespace tercet::graph
