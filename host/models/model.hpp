// What differs between kinds of model: built in, from a header, linear, or a Python function.
#pragma once

#include <memory>
#include <optional>

#include "host/inference/device_choice.hpp"
#include "host/samplers/samplers.hpp"

namespace tercet {

class Gpu;
struct Checkpoint;
struct Record;
struct Run;
struct Setup;

class Likelihood {
 public:
  virtual ~Likelihood() = default;

  // The set-up and the pool must outlive the backend.
  virtual std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool) const = 0;
  // Throws DeviceError if the model cannot run on it.
  virtual std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                               std::shared_ptr<Gpu> gpu) const = 0;

  // Whether `--device auto` should consider one.
  virtual bool may_gain_from_gpu(const Setup& /*setup*/) const { return true; }

  // If a sampler of its own will run: the part of that sampler's work which a GPU could take.
  virtual std::optional<Workload::Part> own_work(const Settings& /*settings*/) const {
    return std::nullopt;
  }

  // False if it compares the GPU with the CPU by itself, for the work that it turns out to need.
  virtual bool wants_device_check() const { return true; }

  // A model with structure may bring samplers of its own.
  virtual Result sample(RunContext& context) const { return tercet::sample(context); }

  // The ESS that `sample` will aim for.
  virtual double ess_target(const Settings& settings) const { return settings.ess_target(); }

  // Adds what the answer means for this model.
  virtual void describe(const Setup& /*setup*/, ThreadPool& /*pool*/, Run& /*run*/) const {}

  // For a model that no hash can identify: stores what `change_since` needs beside the stages.
  virtual void add_to_checkpoint(Record& /*origin*/) const {}
  // What of the model is not as it was, or nothing. The priors and settings are the same.
  virtual std::string_view change_since(const Setup& /*setup*/, Checkpoint& /*checkpoint*/) const {
    return "";
  }

  // The same for what needs the run's limits and its interrupt.
  virtual void review(const Setup& /*setup*/, RunContext& /*context*/, Run& /*run*/) const {}

  virtual double compile_seconds() const { return 0; }
};

}  // namespace tercet
