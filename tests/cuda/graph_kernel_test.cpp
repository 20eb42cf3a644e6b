#include <gtest/gtest.h>

#include "cuda/nvrtc.hpp"
#include "host/models/graph/gpu_source.hpp"
#include "host/models/graph/graph.hpp"

namespace tercet::graph {
namespace {

// Every operation on data, in each of some rows, with a product, a gather and a table.
int sum_of_all_operations(Graph& graph) {
  constexpr int rows = 40;
  const std::vector<int> inputs = {graph.input(), graph.input(), graph.input()};
  std::vector<double> numbers(std::size_t{3} * rows);
  for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = 0.01 * static_cast<double>(k + 2);
  const int table = graph.table(numbers);
  std::vector<int> terms = {graph.dot(inputs, inputs)};
  for (int row = 0; const int mean : graph.multiply(numbers, inputs)) {
    const int group = inputs[row++ / 7 % 3];
    for (int number = 0; number < static_cast<int>(Op::look_up); ++number) {
      const auto op = static_cast<Op>(number);
      const bool is_fused = op >= Op::multiply_add && op <= Op::subtract_product;
      if (op == Op::copy || is_fused) continue;
      terms.push_back(
          graph.apply(op, mean, arity_of(op) > 1 ? group : -1, arity_of(op) > 2 ? inputs[0] : -1));
    }
    for (const Op op : {Op::look_up, Op::search})
      terms.push_back(graph.read_table(op, mean, table, rows));
  }
  return graph.sum(terms);
}

TEST(GraphKernel, EveryOperationCompilesForACard) {
  Graph graph;
  const Program program = compile_likelihood(graph, sum_of_all_operations(graph));
  const GpuCode compiled =
      compile_for_gpu(gpu_source(program, program.gradient).text, {"-I" TERCET_SOURCE_DIR}, 90);
  EXPECT_TRUE(compiled.code.starts_with("\177ELF")) << compiled.log;
}

}  // namespace
}  // namespace tercet::graph
