#include "host/models/graph/emit.hpp"

#include <algorithm>

namespace tercet::graph {
namespace {

// Until registers are assigned, a local operand names a node.
class Emitter {
 public:
  Emitter(const Block& block, std::span<const Sink> sinks,
          const std::unordered_map<int, Operand>& stored, Program& program)
      : block_(block),
        body_(block.body),
        sinks_(sinks),
        program_(program),
        places_(body_.size()),
        uses_(body_.size()),
        stores_(body_.size(), -1),
        is_fused_(body_.size()),
        names_(body_.size()) {
    for (const auto& [node, operand] : stored) places_[node] = operand;
  }

  Loop run() {
    for (int k = 0; const Sink& sink : sinks_) {
      ++uses_[sink.node];
      if (sink.write.op == Op::copy && stores_[sink.node] < 0) stores_[sink.node] = k;
      ++k;
    }
    for (int id = body_.size() - 1; id >= 0; --id) {
      if (!is_computed(id)) continue;
      for (const int argument : body_.arguments(id)) ++uses_[argument];
    }
    std::vector<Form> of_sinks(sinks_.size());
    std::ranges::transform(sinks_, of_sinks.begin(), [&](const Sink& sink) {
      return sink.write.op == Op::accumulate ? fuse_addition(sink.node)
                                             : Form{sink.write.op, {sink.node}};
    });
    std::vector<Form> forms(body_.size());
    for (int id = body_.size() - 1; id >= 0; --id) {
      if (is_computed(id) && !is_fused_[id]) forms[id] = fuse(id);
    }
    std::size_t next = 0;
    for (int id = 0; id <= body_.size(); ++id) {
      for (; next < sinks_.size() && sinks_[next].position <= id; ++next)
        write(sinks_[next].write, of_sinks[next]);
      if (id < body_.size() && is_computed(id) && !is_fused_[id]) compute(id, forms[id]);
    }
    assign_registers();
    return std::move(loop_);
  }

 private:
  struct Form {
    Op op = Op::copy;
    std::vector<int> arguments = {};
    double scale = 1;
  };

  bool is_computed(int id) const { return uses_[id] > 0 && places_[id].place == Place::none; }

  // If it is such a node, and has no other user, it becomes part of its user.
  bool takes(int id, Op op) {
    const bool can = body_[id].op == op && uses_[id] == 1 && is_computed(id);
    if (can) is_fused_[id] = true;
    return can;
  }

  Form fuse(int id) {
    const Op op = body_[id].op;
    const std::span<const int> all = body_.arguments(id);
    for (const int k : {1, 0}) {
      if ((op == Op::add || op == Op::subtract) && takes(all[k], Op::multiply)) {
        const auto& factors = body_[all[k]].fields;
        return {op == Op::add ? Op::multiply_add
                : k == 0      ? Op::multiply_subtract
                              : Op::subtract_product,
                {factors[0], factors[1], all[1 - k]}};
      }
      if (op == Op::multiply && takes(all[k], Op::reciprocal))
        return {Op::divide, {all[1 - k], body_[all[k]].fields[0]}};
    }
    return {op, {all.begin(), all.end()}};
  }

  Form fuse_addition(int id) {
    for (double scale = 1;; id = body_[id].fields[0]) {
      const auto& fields = body_[id].fields;
      if (takes(id, Op::negate)) {
        scale = -scale;
      } else if (!takes(id, Op::multiply)) {
        return {Op::accumulate, {id}, scale};
      } else if (body_.is_constant(fields[1])) {
        scale *= body_.value_of(fields[1]);
      } else {
        return {Op::accumulate, {fields[0], fields[1]}, scale};
      }
    }
  }

  Operand constant(double value) {
    program_.constants.push_back(value);
    return {Place::constant, static_cast<int>(program_.constants.size()) - 1};
  }

  // Only cheap operations read constants directly, and then not for all their operands.
  void add(Instruction instruction, const Form& form) {
    const bool reads_constants = is_cheap(form.op) || form.op == Op::accumulate;
    for (std::size_t k = 0; k < form.arguments.size(); ++k) {
      Operand& operand = instruction.in[k] = places_[form.arguments[k]];
      if (reads_constants || operand.place != Place::constant) continue;
      const Operand copy = {Place::local, names_++};
      loop_.body.push_back({Op::copy, copy, {std::exchange(operand, copy)}});
    }
    instruction.scale = form.scale;
    loop_.body.push_back(instruction);
  }

  void compute(int id, const Form& form) {
    const auto& [op, fields] = body_[id];
    if (op == Op::constant) {
      places_[id] = constant(body_.value_of(id));
      return;
    }
    Instruction instruction =
        op == Op::input ? block_.sources[fields[0]].load : Instruction{form.op};
    if (instruction.op == Op::copy) {
      places_[id] = instruction.in[0];
      return;
    }
    if (op == Op::look_up || op == Op::search) {
      instruction.in[1] = {Place::constant, fields[1]};
      instruction.length = fields[2];
    }
    instruction.out = places_[id] =
        stores_[id] >= 0 ? sinks_[stores_[id]].write.out : Operand{Place::local, id};
    add(instruction, form);
  }

  void write(const Instruction& instruction, const Form& form) {
    if (form.op != Op::copy || places_[form.arguments[0]] != instruction.out)
      add(instruction, form);
  }

  // From the end, where a node is first seen at its last use.
  void assign_registers() {
    std::vector<int> registers(names_, -1);
    std::vector<int> spare;
    for (auto each = loop_.body.rbegin(); each != loop_.body.rend(); ++each) {
      if (each->out.place == Place::local)
        spare.push_back(each->out.offset = registers[each->out.offset]);
      for (Operand& operand : each->in) {
        if (operand.place != Place::local) continue;
        int& own = registers[operand.offset];
        if (own < 0 && spare.empty()) spare.push_back(loop_.registers++);
        if (own < 0) {
          own = spare.back();
          spare.pop_back();
        }
        operand.offset = own;
      }
    }
  }

  const Block& block_;
  const Graph& body_;
  std::span<const Sink> sinks_;
  Program& program_;
  std::vector<Operand> places_;
  std::vector<int> uses_;
  std::vector<int> stores_;  // The first sink that stores each node.
  std::vector<bool> is_fused_;
  int names_;
  Loop loop_ = {block_.rows};
};

}  // namespace

Loop emit(const Block& block, std::span<const Sink> sinks,
          const std::unordered_map<int, Operand>& stored, Program& program) {
  return Emitter(block, sinks, stored, program).run();
}

}  // namespace tercet::graph
