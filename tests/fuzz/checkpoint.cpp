// Sources: host/io/checkpoints/checkpoint_format.cpp host/base/state_record.cpp
#include <cstdint>
#include <string>

#include "tests/samplers/sample_state.hpp"

// The checksum is made right, or nothing would get past it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  for (const std::string& file : {bytes, tercet::with_right_checksum(bytes)}) {
    try {
      tercet::decode_sample_state(file);
    } catch (const tercet::InputError&) {
      // A refusal is the right answer to most of them.
    }
  }
  return 0;
}
