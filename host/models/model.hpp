// What differs between kinds of model: built in, from a header, linear, a Python function, or a
// graph.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "host/base/backend.hpp"
#include "host/base/thread_pool.hpp"
#include "host/io/columns.hpp"
#include "host/models/header/source_hash.hpp"
#include "host/stats/result.hpp"

namespace tercet {

struct Checkpoint;
struct Record;
struct Setup;

// The log likelihood of each observation, at a draw.
struct Pointwise {
  std::size_t observations;
  std::function<void(i64 draw, double* values)> fill;  // Thread-safe.
};

// Only the two backends are required. A `setup` is always the one that holds this model.
class Model {
 public:
  virtual ~Model() = default;

  // As the summary names it.
  virtual std::string_view engine() const { return "built-in"; }

  // The set-up and the pool must outlive the backend.
  virtual std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool) const = 0;
  // Throws DeviceError if the model cannot run on it.
  virtual std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                               std::shared_ptr<Gpu> gpu) const = 0;

  // Whether `--device auto` should consider one.
  virtual bool may_gain_from_gpu(const Setup& /*setup*/) const { return true; }
  // False if it compares the GPU with the CPU by itself, for the work that it turns out to need.
  virtual bool wants_device_check() const { return true; }
  virtual bool uses_fused_kernels(Gpu& /*gpu*/) const { return false; }

  // Adds the notes and findings that only this model can give. `was_cut_short` by a limit, a run
  // says little of the model.
  virtual void review(const Setup& /*setup*/, Result& /*result*/, bool /*was_cut_short*/) const {}
  // The null hypothesis, against which the summary gives the odds of a signal.
  virtual std::optional<Setup> without_signal(const Setup& /*setup*/) const;

  // The same posterior, with these of the set-up's parameters centred. They must allow it.
  virtual std::optional<Setup> centered(const Setup& /*setup*/,
                                        const std::vector<bool>& /*which*/) const;

  // A model may give each observation's log likelihood at the picked draws. The set-up and the
  // draws must outlive the result.
  virtual bool has_pointwise() const { return false; }
  // If it has none: why, and what to do about it.
  virtual std::string why_no_pointwise() const {
    return "the model has no separate observations. Give it an observed term for each";
  }
  // Those of a result's draws that `pointwise` reads.
  virtual const Draws& draws_for_pointwise(const Result& result) const { return result.sampled(); }
  virtual Pointwise pointwise(const Setup& /*setup*/, const Draws& /*draws*/,
                              std::span<const std::size_t> /*picks*/) const {
    return {};
  }
  // A table that is to be saved with the result.
  virtual const Data* fitted_data() const { return nullptr; }

  // Whether it is the user's own C++, which is compiled for each device and may be slow.
  virtual bool is_compiled() const { return false; }
  virtual double compile_seconds() const { return 0; }
  virtual SourceHash source_hash() const { return {}; }

  // For a model that no hash can identify: stores what `change_since` needs beside the stages.
  virtual void add_to_checkpoint(Record& /*origin*/) const {}
  // What of the model is not as it was, or nothing. The priors and settings are the same.
  virtual std::string_view change_since(const Setup& /*setup*/, Checkpoint& /*checkpoint*/) const {
    return "";
  }
  // How release 0.1.0 set the same request up, if it did so wrongly. Its runs then begin again.
  virtual std::optional<Setup> former_setup(const Setup& /*setup*/) const;
};

}  // namespace tercet
