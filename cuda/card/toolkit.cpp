#include "cuda/card/toolkit.hpp"

#include <dlfcn.h>

#include <string>

#include "host/base/device.hpp"

namespace tercet::card {

void* toolkit_symbol(Library library, const char* name) {
  const char* file = library == Library::nvrtc ? TERCET_NVRTC_LIBRARY : TERCET_CUBLAS_LIBRARY;
  void* opened = dlopen(file, RTLD_NOW);
  void* symbol = opened != nullptr ? dlsym(opened, name) : nullptr;
  if (symbol == nullptr) throw DeviceError(std::string(file) + " cannot be loaded");
  return symbol;
}

}  // namespace tercet::card
