// A mixture in the unit cube that a device draws from, with shares that follow its own draws.
#pragma once

#include "host/samplers/importance.hpp"
#include "host/stats/mixture/mixture.hpp"

namespace tercet {

class Proposal {
 public:
  // Pilot draws correct the shares of the first components. Proposals of different `run` numbers
  // have their own random streams and stages.
  Proposal(RunContext& context, u32 run, const std::function<Components()>& first_components);

  std::size_t size() const { return mixture_.components.size(); }
  const StudentMixture& mixture() const { return mixture_; }
  const Mixture& on_device() const { return on_device_; }
  // Effective draws per draw, in the last pilot.
  double efficiency() const { return efficiency_; }

  // While the weights are uneven it adapts the mixture and starts again, a few times.
  ImportanceSample sample(RunContext& context, ImportanceGoal goal);

  void serialize(Fields& fields);

 private:
  void add_draws(RunContext& context, int count, ImportanceSample& sample) const;
  // Later draws come from new random streams.
  void adapt(const ImportanceSample& sample);
  // Drops the components of less than `least`, and raises the others' shares to a power.
  void normalize_shares(double least, double power);
  void upload();

  u32 run_;
  u32 stream_;
  double efficiency_ = 0;
  StudentMixture mixture_;
  EllipsoidTable table_;
  Mixture on_device_ = {};
};

}  // namespace tercet
