// The bytes of a checkpoint. docs/internals/checkpoint-format.md describes them.
#pragma once

#include <functional>
#include <string_view>

#include "host/base/format_1_hashes.hpp"
#include "host/base/input_error.hpp"
#include "host/base/state_record.hpp"

namespace tercet {

inline constexpr u64 checkpoint_format = 1;

struct Checkpoint {
  Record origin = {"origin"};
  Record stages = {"stages"};
};

// It is truncated or altered.
class DamagedCheckpoint : public InputError {
 public:
  using InputError::InputError;
};

void encode_checkpoint(const Record& origin, const Record& stages,
                       const std::function<void(std::string_view)>& write);

// Throws DamagedCheckpoint, or InputError for a whole checkpoint of a later format.
Checkpoint decode_checkpoint(std::string_view bytes);

}  // namespace tercet
