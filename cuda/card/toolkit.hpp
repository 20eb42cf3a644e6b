// NVIDIA's libraries are opened on first use, so that the program starts quickly, and without them.
#pragma once

namespace tercet::card {

enum class Library { nvrtc, cublas };

// Throws DeviceError if the library cannot be found.
void* toolkit_symbol(Library library, const char* name);

}  // namespace tercet::card

// The function of that name, with the type that its header declares.
#define TERCET_TOOLKIT(library, function)  \
  reinterpret_cast<decltype(&(function))>( \
      tercet::card::toolkit_symbol(tercet::card::Library::library, #function))
