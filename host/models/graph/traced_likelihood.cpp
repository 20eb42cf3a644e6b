#include "host/models/graph/traced_likelihood.hpp"

#include <algorithm>

#include "cuda/gpu_backend.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/models/graph/gpu_source.hpp"
#include "host/models/graph/graph_gpu_model.hpp"
#include "host/models/points.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {

TracedLikelihood::TracedLikelihood(std::shared_ptr<graph::Graph> graph, int log_like,
                                   std::span<const int> outputs, std::vector<int> pointwise)
    : graph_(std::move(graph)),
      log_like_(log_like),
      pointwise_(std::move(pointwise)),
      likelihood_(graph::interpret(graph::compile_likelihood(*graph_, log_like))) {
  if (!outputs.empty()) outputs_ = graph::interpret(graph::compile_outputs(*graph_, outputs));
}

std::vector<double> TracedLikelihood::values(std::span<const double> points) const {
  std::vector<double> pairs = likelihood_->outputs(points);
  for (std::size_t k = 0; 2 * k < pairs.size(); ++k) pairs[k] = pairs[2 * k];
  pairs.resize(pairs.size() / 2);
  return pairs;
}

std::vector<double> TracedLikelihood::gradients(std::span<const double> points) const {
  return likelihood_->gradients(points);
}

std::vector<double> TracedLikelihood::outputs(std::span<const double> points) const {
  return outputs_ ? outputs_->outputs(points) : std::vector<double>();
}

std::unique_ptr<graph::Interpreter> TracedLikelihood::pointwise() const {
  return graph::interpret(graph::compile_outputs(*graph_, pointwise_));
}

void TracedLikelihood::describe(Target& target) const {
  const graph::Program& own = program();
  target.has_gradient = true;
  // The interpreter takes as long for one addition as compiled code does for two.
  target.operations = 2 * std::max(own.gradient.cost, 3 * own.value.cost);
  target.data_size = static_cast<double>(own.constants.size());
  for (const graph::Loop& loop : own.value.loops)
    target.longest_vector = std::max<i64>(target.longest_vector, loop.rows);
}

std::unique_ptr<Backend> TracedLikelihood::cpu_backend(const Setup& setup, ThreadPool& pool,
                                                       graph::Interpreter::Witness witness) const {
  return make_cpu_backend(likelihood_->posterior(setup.priors(), std::move(witness)), pool);
}

std::unique_ptr<Backend> TracedLikelihood::gpu_backend(const Setup& setup,
                                                       std::shared_ptr<Gpu> gpu) const {
  auto model = graph::make_gpu_model(
      *gpu, graph::compile_likelihood(*graph_, log_like_, graph::large_product),
      setup.target.operations);
  const std::vector<Prior> priors = setup.priors();
  return make_gpu_backend(std::move(gpu), std::move(model), {priors});
}

bool TracedLikelihood::fits_a_gpu() const { return graph::fits_a_gpu(program()); }

// Some from the bulk, and of many more the ends along each parameter.
void TracedLikelihood::review(const Setup& setup, const Result& result) const {
  constexpr int most_ends = 12;
  constexpr std::size_t in_bulk = 24;
  const Draws& draws = result.sampled();
  const std::vector<std::size_t> many =
      spread_indices(draws.count(), draws.weights(), std::min<std::size_t>(draws.count(), 4001));
  std::vector<std::size_t> picks;
  for (std::size_t k = 0; k < many.size(); k += 1 + many.size() / in_bulk) picks.push_back(many[k]);
  for (int i = 0; i < draws.dim(); i += 1 + draws.dim() / (most_ends + 1)) {
    const auto ends =
        std::ranges::minmax(many, {}, [&](std::size_t k) { return draws.parameter(i)[k]; });
    picks.insert(picks.end(), {ends.min, ends.max});
  }
  if (picks.empty()) return;
  const std::string difference = difference_at(*this, points_of(setup.priors(), draws, picks));
  if (!difference.empty()) throw TraceFailure(difference);
}

}  // namespace tercet
