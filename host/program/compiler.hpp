// Compiles a model's header on first use, with the system's compiler, and loads it.
#pragma once

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

#include "cuda/nvrtc.hpp"
#include "host/program/interface.hpp"

namespace tercet {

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

  // The best that the model allows, for its counts of parameters.
  FastBuild fast(const model::Layout& layout);

  // Through NVRTC. Throws DeviceError.
  GpuCode for_card(const KernelSource& source, int architecture) const;
  // The path of a shared library. Throws DeviceError.
  std::string for_simulated_gpu(const KernelSource& source) const;

  // Of the header and the user's files that it includes.
  const std::string& source_hash() const { return source_hash_; }
  double seconds() const { return seconds_; }  // Spent compiling.

 private:
  struct Outcome {
    bool succeeded;
    std::string log;
  };

  Outcome build(const std::string& source, const std::vector<std::string>& options,
                const std::filesystem::path& folder) const;
  std::string key_with_includes(const std::string& base);
  [[noreturn]] void refuse(const Outcome& outcome) const;
  [[noreturn]] static void refuse_gpu(const std::string& log);

  std::filesystem::path header_;
  std::vector<std::string> command_;
  std::vector<std::string> flags_;
  // Of the header, the user's files that it includes, Tercet's headers, the compiler and the CPU.
  std::string key_;
  std::string source_hash_;
  mutable std::atomic<double> seconds_ = 0;
};

}  // namespace tercet
