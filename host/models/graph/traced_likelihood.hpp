// A likelihood that a front end has traced, with what the models that hold one share.
#pragma once

#include "host/models/graph/interpreter.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// The graph is not its function, or fails where that might not. The front end must try another way.
class TraceFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class TracedLikelihood {
 public:
  // The graph has an input for each parameter, fixed ones included. `outputs` are shown with the
  // draws, and `pointwise` has the log likelihood of each observation.
  TracedLikelihood(std::shared_ptr<graph::Graph> graph, int log_like, std::span<const int> outputs,
                   std::vector<int> pointwise);

  // Points are [point][parameter], and so are gradients.
  std::vector<double> values(std::span<const double> points) const;
  std::vector<double> gradients(std::span<const double> points) const;
  std::vector<double> outputs(std::span<const double> points) const;

  std::size_t observations() const { return pointwise_.size(); }
  std::unique_ptr<graph::Interpreter> pointwise() const;

  // Sets its costs.
  void describe(Target& target) const;
  const graph::Program& program() const { return likelihood_->program(); }

  std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool,
                                       graph::Interpreter::Witness witness = {}) const;
  std::unique_ptr<Backend> gpu_backend(const Setup& setup, std::shared_ptr<Gpu> gpu) const;
  bool fits_a_gpu() const;

  // Hands `difference_at` draws from all over the posterior. Throws TraceFailure.
  void review(const Setup& setup, const Result& result) const;

  // Says how the graph differs from its function at these points, if it does.
  std::function<std::string(const TracedLikelihood&, std::span<const double> points)> difference_at;
  double seconds = 0;  // Of tracing and compiling.

 private:
  std::shared_ptr<graph::Graph> graph_;
  int log_like_;
  std::vector<int> pointwise_;
  std::unique_ptr<graph::Interpreter> likelihood_;
  std::unique_ptr<graph::Interpreter> outputs_;
};

}  // namespace tercet
