// The frugal plan's likelihood calls. The plan is a deterministic function of their results, so its
// checkpoints hold only those, and a resumed run replays them.
#pragma once

#include <optional>
#include <vector>

#include "host/samplers/stage.hpp"

namespace tercet::frugal {

class CallLog {
 public:
  explicit CallLog(RunContext& context);

  RunContext& context;

  // The log likelihood at points of the unit cube, [point][dim].
  std::vector<double> evaluate(std::span<const double> quantiles);

  // No limit is reached during a replay.
  std::optional<Finding> limit_reached() const;
  void finish() { stage_.finish(); }

 private:
  std::vector<double> quantiles_;
  std::vector<double> log_like_;
  std::size_t next_ = 0;
  Stage stage_;
};

}  // namespace tercet::frugal
