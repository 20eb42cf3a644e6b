#include "cuda/card/toolkit.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "cuda/toolkit_search.hpp"
#include "host/base/device.hpp"

namespace tercet::card {
namespace {

// The program or library that holds this code.
std::filesystem::path own_file() {
  Dl_info info = {};
  std::error_code error;
  const bool is_known = dladdr(reinterpret_cast<void*>(&own_file), &info) != 0;
  const std::filesystem::path file =
      std::filesystem::canonical(is_known ? info.dli_fname : "", error);
  return error ? std::filesystem::canonical("/proc/self/exe", error) : file;
}

// A driver that runs this build also runs code of an older major version, but maybe not of a newer.
void* open_library(std::string_view name, std::string_view companion, std::string_view wheel) {
  constexpr int own_major = CUDART_VERSION / 1000;
  const std::vector<std::filesystem::path> folders = toolkit_folders(own_file());
  for (const int major : {own_major, own_major - 1, own_major + 1}) {
    if (major < 12) continue;  // The first with C++20 in NVRTC, and 64-bit sizes in cuBLAS.
    for (const LibraryFiles& files : library_candidates(folders, name, companion, major)) {
      for (const std::string& file : files.companions) dlopen(file.c_str(), RTLD_NOW);
      if (void* library = dlopen(files.library.c_str(), RTLD_NOW)) return library;
    }
  }
  throw DeviceError(
      fmt::format("lib{}.so.{} is not in CUDA_HOME, the wheel {}{} or any usual place", name,
                  own_major, wheel, own_major == 12 ? "-cu12" : ""));
}

void* opened(Library library) {
  if (library == Library::nvrtc) {
    static void* const nvrtc = open_library("nvrtc", "nvrtc-builtins", "nvidia-cuda-nvrtc");
    return nvrtc;
  }
  static void* const cublas = open_library("cublas", "cublasLt", "nvidia-cublas");
  return cublas;
}

}  // namespace

void* toolkit_symbol(Library library, const char* name) {
  if (void* symbol = dlsym(opened(library), name)) return symbol;
  throw DeviceError(fmt::format("NVIDIA's library is too old to have {}", name));
}

}  // namespace tercet::card
