// NVRTC is opened on first use, so that the program starts quickly, and without the toolkit.
#include <dlfcn.h>
#include <nvrtc.h>

#include <string>

#include "cuda/nvrtc.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

void* symbol(const char* name) {
  static void* const library = dlopen(TERCET_NVRTC_LIBRARY, RTLD_NOW);
  if (library == nullptr) {
    throw InputError("a model's GPU code needs the CUDA toolkit, and " TERCET_NVRTC_LIBRARY
                     " cannot be loaded. Use --device cpu.");
  }
  return dlsym(library, name);
}

#define NVRTC(function) reinterpret_cast<decltype(&(function))>(symbol(#function))

}  // namespace

std::string nvrtc_version() { return TERCET_NVRTC_LIBRARY; }

GpuCode compile_for_gpu(const std::string& source, const std::vector<std::string>& options,
                        int architecture) {
  const std::string target = "--gpu-architecture=sm_" + std::to_string(architecture);
  std::vector<const char*> texts = {
      "--std=c++20",  "--device-as-default-execution-space", "--disable-warnings",
      target.c_str(), ("-I" TERCET_CURAND_INCLUDE_DIR),      ("-I" TERCET_LIBCUDACXX_INCLUDE_DIR)};
  for (const std::string& option : options) texts.push_back(option.c_str());

  nvrtcProgram program = nullptr;
  NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "model.cu", 0, nullptr, nullptr);
  GpuCode code;
  std::size_t size = 0;
  if (NVRTC(nvrtcCompileProgram)(program, static_cast<int>(texts.size()), texts.data()) ==
      NVRTC_SUCCESS) {
    NVRTC(nvrtcGetCUBINSize)(program, &size);
    code.machine_code.resize(size);
    NVRTC(nvrtcGetCUBIN)(program, code.machine_code.data());
  }
  NVRTC(nvrtcGetProgramLogSize)(program, &size);
  code.log.resize(size);
  NVRTC(nvrtcGetProgramLog)(program, code.log.data());
  NVRTC(nvrtcDestroyProgram)(&program);
  return code;
}

}  // namespace tercet
