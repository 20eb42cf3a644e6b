// A user's model on its data, ready for a backend.
#pragma once

#include <memory>

#include "host/base/backend.hpp"
#include "host/base/thread_pool.hpp"
#include "host/cpu/batch_function.hpp"
#include "host/models/header/compiler.hpp"
#include "host/models/header/declaration.hpp"
#include "host/models/header/gpu_program.hpp"

namespace tercet {

class Gpu;

class UserModel {
 public:
  // Compiles the header, or finds it in the cache. Throws InputError.
  UserModel(const std::string& file, const std::string& flags, ModelData& data);
  // Compiled into the user's own program.
  UserModel(const ScalarProgram& scalar, const FastProgram& fast, ModelData& data);
  // The same, with these latents centred.
  UserModel(const UserModel& model, const std::vector<bool>& centered);
  UserModel(const UserModel&) = delete;
  UserModel& operator=(const UserModel&) = delete;

  const Declaration& declaration() const { return declared_; }
  Fitness fitness() const { return fast_.fitness; }
  // Why it runs slowly, or empty.
  std::string note() const;
  SourceHash source_hashes() const { return compiler_ ? compiler_->source_hash() : SourceHash(); }
  double compile_seconds() const { return compiler_ ? compiler_->seconds() : 0; }

  // The model and the pool must outlive it.
  std::unique_ptr<BatchFunction> batch_function(std::span<const Prior> priors,
                                                ThreadPool& pool) const;

  // The model must outlive both. They throw DeviceError if it cannot run on a GPU.
  GpuProgram gpu_program(std::span<const Prior> priors) const;
  std::unique_ptr<Backend> gpu_backend(std::shared_ptr<Gpu> gpu,
                                       std::span<const Prior> priors) const;

  // Both run the model at all latents, as ScalarProgram::record does, and are thread-safe.
  void record(const double* latents, double* outputs) const;
  void replay(const double* latents, double* outputs, model::Observations* pointwise) const;

 private:
  void finish_layout();

  std::string name_;
  std::shared_ptr<ModelCompiler> compiler_;
  ScalarProgram scalar_;
  Declaration declared_;
  FastBuild fast_;
};

}  // namespace tercet
