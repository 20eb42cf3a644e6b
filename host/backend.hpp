// What samplers need from a processor. A backend holds one posterior, and runs jobs on it.
#pragma once

#include <memory_resource>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "host/interrupt.hpp"
#include "kernels/jobs.hpp"

namespace tercet {

using AnyJob = JobList<std::variant>;

// An array that both the host and a job may use, given Backend::memory().
template <class T>
using Shared = std::pmr::vector<T>;

// The model returned NaN or +inf at a valid point.
class ModelFault : public std::runtime_error {
 public:
  ModelFault(Space space, std::vector<double> point)
      : std::runtime_error("the log-likelihood is not a number"),
        space(space),
        point(std::move(point)) {}

  Space space;
  std::vector<double> point;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;

  // Lives as long as the program.
  virtual std::pmr::memory_resource* memory() const = 0;

  // The number of chains that fills this kind of processor. It must not depend on the thread count.
  virtual int full_width() const = 0;

  // Runs every worker to its end, and returns the number of evaluations. Throws ModelFault.
  virtual u64 run(const AnyJob& job) = 0;

  // Fills `order` with the indices of the keys, by rising key and then index. Both are Shared.
  virtual void sort_indices(std::span<const double> keys, std::span<int> order) = 0;

  // If run() can check it, it leaves the job's arrays half written.
  Interrupt interrupt;
};

}  // namespace tercet
