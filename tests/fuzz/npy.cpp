// Sources: host/models/linear/npy.cpp
// NumPy's files. Anything but InputError is a fault.
#include "host/models/linear/npy.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "host/base/input_error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const int file = memfd_create("npy", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  try {
    tercet::linear::NpyFile array("/proc/self/fd/" + std::to_string(file));
    std::vector<double> values(array.rows() * array.columns());
    array.read(0, values);
    array.read(array.rows() - 1, std::span(values).first(array.columns()));
  } catch (const tercet::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
