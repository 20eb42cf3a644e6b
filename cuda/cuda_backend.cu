#include <array>

#include "cuda/backend.cuh"
#include "cuda/cuda_backend.hpp"

namespace tercet {
namespace {

// Each is compiled and loaded when its job is first run.
class UserKernels {
 public:
  UserKernels(bool uses_warps, GpuCodeSource code)
      : uses_warps(uses_warps), code_(std::move(code)) {}

  template <class Job>
  const void* find(std::size_t job_index) {
    Loaded& loaded = loaded_[job_index];
    if (loaded.kernel == nullptr) {
      loaded.code = code_(job_index);
      cudaLibrary_t library = nullptr;
      check(cudaLibraryLoadData(&library, loaded.code.data(), nullptr, nullptr, 0, nullptr, nullptr,
                                0),
            "loading the model");
      loaded.library.reset(library);
      check(cudaLibraryGetKernel(&loaded.kernel, library, "tercet_kernel"), "loading the model");
    }
    return loaded.kernel;
  }

  bool uses_warps;

 private:
  struct Unload {
    void operator()(cudaLibrary_t library) const { cudaLibraryUnload(library); }
  };

  struct Loaded {
    std::string code;
    std::unique_ptr<std::remove_pointer_t<cudaLibrary_t>, Unload> library;
    cudaKernel_t kernel = nullptr;
  };

  GpuCodeSource code_;
  std::array<Loaded, std::variant_size_v<AnyJob>> loaded_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const AnyModel& any_model, std::span<const double> table,
                                           std::span<const Prior> priors) {
  return std::visit(
      [&]<class Model>(const Model& model) -> std::unique_ptr<Backend> {
        return std::make_unique<CudaBackend<Model, BuiltInKernels<Model>>>(model, table, priors,
                                                                           BuiltInKernels<Model>{});
      },
      any_model);
}

std::unique_ptr<Backend> make_cuda_backend(const model::Layout& layout,
                                           std::span<const double> table,
                                           std::span<const Prior> priors, bool warps,
                                           const GpuCodeSource& code) {
  return std::make_unique<CudaBackend<model::Layout, UserKernels>>(layout, table, priors,
                                                                   UserKernels(warps, code));
}

}  // namespace tercet
