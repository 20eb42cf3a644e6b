// Runs a program on the CPU, with a batch of points in each slot. It needs no compiler.
#pragma once

#include <functional>
#include <memory>

#include "host/cpu/batch_function.hpp"
#include "host/models/graph/program.hpp"

namespace tercet::graph {

// All of it is thread-safe.
class Interpreter {
 public:
  // Is told one point of each batch, with its fixed parameters, and the log likelihood there.
  using Witness = std::function<void(std::span<const double> point, double log_like)>;

  virtual ~Interpreter() = default;
  virtual const Program& program() const = 0;

  // Points are [point][input], and the answers [point][output] and [point][input].
  virtual std::vector<double> outputs(std::span<const double> points) const = 0;
  virtual std::vector<double> gradients(std::span<const double> points) const = 0;

  // Of a likelihood, with a prior for each input. This must outlive it.
  virtual std::unique_ptr<BatchFunction> posterior(std::vector<Prior> priors,
                                                   Witness witness) const = 0;
};

std::unique_ptr<Interpreter> interpret(Program program);

}  // namespace tercet::graph
