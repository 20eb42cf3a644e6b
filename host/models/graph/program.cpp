#include "host/models/graph/program.hpp"

#include <algorithm>

#include "host/models/graph/emit.hpp"

namespace tercet::graph {
namespace {

void add_loop(Loop loop, Pass& pass) {
  for (const Instruction& each : loop.body) {
    const double cost = is_elementwise(each.op) ? op_facts[int(each.op)].cost
                        : each.op == Op::product_row || each.op == Op::product_back
                            ? 0.5 * each.length
                            : 1 + each.length * (each.op == Op::dot_back ? 3.0 : 1);
    pass.cost += cost * loop.rows;
  }
  if (!loop.body.empty()) pass.loops.push_back(std::move(loop));
}

// What hands an input's adjoint on to the slots that it came from.
Instruction reverse_of(const Instruction& load, int adjoints) {
  if (load.op == Op::dot) return {Op::dot_back, {}, {Operand(), load.in[0]}, load.length, adjoints};
  if (load.op != Op::product_row) return addition_to(load.in[0], adjoints);
  return {Op::product_back,
          {Place::slot, load.in[1].offset + adjoints},
          {Operand(), load.in[0]},
          load.length};
}

// Adds the reverse sweep to the block's body, and returns its sinks.
std::vector<Sink> differentiate(Block& block, int shift) {
  Graph& body = block.body;
  const int end = body.size();
  std::vector<bool> varies(end);
  for (int id = 0; id < end; ++id) {
    varies[id] =
        body[id].op == Op::input
            ? block.sources[body[id].fields[0]].varies
            : !is_stepwise(body[id].op) &&
                  std::ranges::any_of(body.arguments(id), [&](int k) { return varies[k]; });
  }
  std::vector<Adjoint> adjoints(end);
  const auto add = [&](int id, Adjoint more) {
    Adjoint& own = adjoints[id];
    if (more.node < 0) return;
    own = {own.node < 0 ? more.node : body.apply(Op::add, own.node, more.node),
           own.may_vanish || more.may_vanish};
  };
  std::vector<Sink> sinks;
  auto sink = block.sinks.rbegin();
  for (int id = end - 1; id >= 0; --id) {
    for (; sink != block.sinks.rend() && sink->position > id; ++sink) {
      if (!sink->has_adjoint) continue;
      add(sink->node,
          {block.is_final ? body.constant(1) : block.read(source_at(sink->write.out, false, shift)),
           sink->may_vanish});
    }
    if (adjoints[id].node < 0 || !varies[id]) continue;
    const Node node = body[id];
    if (node.op == Op::input) {
      sinks.push_back(
          {reverse_of(block.sources[node.fields[0]].load, shift), adjoints[id].node, body.size()});
    }
    for (int k = 0; k < arity_of(node.op); ++k) {
      if (varies[node.fields[k]]) add(node.fields[k], pull_back(body, id, k, adjoints[id]));
    }
  }
  return sinks;
}

// Where the reverse sweep finds the values that it needs. A loop computes cheap ones again, and
// the rest get sinks that save them.
std::unordered_map<int, Operand> save_values(Block& block, int forward_end,
                                             std::span<const Sink> reverse, Pass& pass) {
  const Graph& body = block.body;
  std::unordered_map<int, Operand> stored;
  for (const Sink& sink : block.sinks) {
    if (sink.write.op == Op::copy) stored.emplace(sink.node, sink.write.out);
  }
  std::vector<bool> is_needed(body.size());
  for (const Sink& sink : reverse) is_needed[sink.node] = true;
  for (int id = body.size() - 1; id >= 0; --id) {
    if (!is_needed[id] || body.is_constant(id) || stored.contains(id)) continue;
    const Op op =
        body[id].op == Op::input ? block.sources[body[id].fields[0]].load.op : body[id].op;
    if (op == Op::copy || op == Op::gather) continue;
    if (id >= forward_end || (block.rows > 1 && is_cheap(op))) {
      for (const int argument : body.arguments(id)) is_needed[argument] = true;
      continue;
    }
    stored[id] = {Place::slot, std::exchange(pass.slots, pass.slots + block.rows), 1};
    block.sinks.push_back({{Op::copy, stored[id]}, id, forward_end});
  }
  return stored;
}

void add_gradient(Rolled& rolled, Program& program) {
  Pass& pass = program.gradient;
  pass.slots = 2 * program.adjoints;
  if (rolled.differentiated_slot >= 0) {
    Block seed = {1};
    const Sink one = {addition_to({Place::slot, rolled.differentiated_slot}, program.adjoints),
                      seed.body.constant(1), 1};
    add_loop(emit(seed, {&one, 1}, {}, program), pass);
  }
  std::vector<Loop> backward;
  for (Block& block : rolled.blocks) {
    const int forward_end = block.body.size();
    const std::vector<Sink> reverse = differentiate(block, program.adjoints);
    if (block.is_final) {
      block.sinks.insert(block.sinks.end(), reverse.begin(), reverse.end());
    } else {
      backward.push_back(
          emit(block, reverse, save_values(block, forward_end, reverse, pass), program));
    }
    add_loop(emit(block, block.sinks, {}, program), pass);
  }
  for (auto loop = backward.rbegin(); loop != backward.rend(); ++loop)
    add_loop(std::move(*loop), pass);
}

Program compile(Graph& graph, std::span<const int> outputs, int differentiated,
                double least_separate) {
  Program program;
  Rolled rolled = roll(graph, graph.vector(outputs), differentiated, least_separate, program);
  program.value.slots = program.adjoints;
  for (const Block& block : rolled.blocks)
    add_loop(emit(block, block.sinks, {}, program), program.value);
  if (differentiated >= 0) add_gradient(rolled, program);
  return program;
}

}  // namespace

Program compile_outputs(Graph& graph, std::span<const int> outputs) {
  return compile(graph, outputs, -1, infinity());
}

Program compile_likelihood(Graph& graph, int result, double least_separate) {
  int inner = result;
  while (graph[inner].op == Op::select) {
    const auto& sides = graph[inner].fields;
    if (graph.is_constant(sides[1]) == graph.is_constant(sides[2])) break;
    inner = sides[graph.is_constant(sides[1]) ? 2 : 1];
  }
  return compile(graph, std::array{result, inner}, inner, least_separate);
}

}  // namespace tercet::graph
