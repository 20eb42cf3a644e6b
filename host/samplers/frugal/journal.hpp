// The frugal plan's only way to the likelihood. The plan follows from the answers, so they are all
// that its checkpoints hold, and a resumed run replays them.
#pragma once

#include <optional>
#include <vector>

#include "host/samplers/stage.hpp"

namespace tercet::frugal {

class Journal {
 public:
  explicit Journal(RunContext& context);

  RunContext& context;

  // The log likelihood at points of the unit cube, [point][dim].
  std::vector<double> evaluate(std::span<const double> quantiles);

  std::optional<Finding> limit_reached() const;
  void finish() { stage_.finish(); }

 private:
  std::vector<double> quantiles_;
  std::vector<double> log_like_;
  std::size_t next_ = 0;
  Stage stage_;
};

}  // namespace tercet::frugal
