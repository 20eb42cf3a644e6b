// Gibbs chains of one of three kinds, by the prior and the shape of the data.
#pragma once

#include "host/base/state_record.hpp"
#include "host/samplers/linear_job.hpp"

namespace tercet::linear {

class Chains {
 public:
  virtual ~Chains() = default;

  virtual int count() const = 0;
  // Where its draws are made, and so kept.
  virtual Device& device() const { return host_device(); }
  virtual int usual_warmup() const = 0;
  // Counts of draws must be multiples of it.
  virtual int draws_per_step() const { return 1; }
  // Enough for a call to run at full speed, and few enough to heed a limit.
  virtual int draws_per_slice() const = 0;

  // Makes the draws from number `first` on. `keep` is null in warm-up, and counts from the first.
  virtual void advance(i64 first, int draws, const Keep* keep) = 0;

  virtual void serialize(Fields& fields) = 0;
  virtual std::string method() const = 0;
  virtual void review(Result& /*result*/) const {}
};

std::unique_ptr<Chains> normal_chains(const Job& job);
std::unique_ptr<Chains> tall_chains(const Job& job);
std::unique_ptr<Chains> wide_chains(const Job& job);

}  // namespace tercet::linear
