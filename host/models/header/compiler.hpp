// Compiles a model's header on first use, with the system's compiler, and loads it.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <string>

#include "cuda/nvrtc.hpp"
#include "host/models/header/build_inputs.hpp"
#include "host/models/header/cache.hpp"
#include "host/models/header/interface.hpp"

namespace tercet {

struct SimulatingProgram;

enum class Fitness { lanes, one_point, no_derivatives };

struct FastBuild {
  FastProgram program;
  Fitness fitness;
  std::string obstacle = {};  // The compile error that ruled out the next better fitness.
};

// One kernel for a GPU. It follows the model's header.
struct KernelSource {
  std::string text;
  bool has_fixed_sizes;  // See TERCET_UNROLL_SIZED.
};

class ModelCompiler {
 public:
  // `flags` go to the compiler and linker, split at spaces. Throws InputError.
  ModelCompiler(const std::string& file, const std::string& flags);

  // Throws InputError, with the user's own line first.
  ScalarProgram scalar();
  SimulatingProgram simulator() const;

  // The best that the model allows, for its counts of parameters.
  FastBuild fast(const model::Layout& layout);

  // Compiles the kernel through NVRTC. Throws DeviceError.
  GpuCode for_card(const KernelSource& source, int architecture) const;
  // The path of a shared library. Throws DeviceError.
  std::string for_simulated_gpu(const KernelSource& source) const;

  const SourceHash& source_hash() const { return inputs_.source_hash; }
  double seconds() const { return seconds_; }  // Spent compiling.

 private:
  using Build = std::function<CacheEntry(const std::filesystem::path& folder)>;

  std::string name_of(std::string_view kind) const;
  CacheEntry built(std::string_view kind, const Build& build) const;
  const void* entry_point(std::string_view kind, const Build& build, std::string& note) const;
  // A program on plain doubles, which reports the model's mistakes.
  const void* checked_program(std::string_view kind, std::string_view header,
                              std::string_view function) const;

  Toolchain toolchain_;
  BuildInputs inputs_;
  mutable std::atomic<double> seconds_;
};

}  // namespace tercet
