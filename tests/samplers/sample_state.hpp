// State with a field of every kind, for the tests of the checkpoint's reader and for its fuzzer.
#pragma once

#include <array>
#include <cstring>

#include "host/io/checkpoints/checkpoint_format.hpp"

namespace tercet {

struct SampleState {
  enum class Phase { early, late };

  struct Item {
    std::string label;
    std::vector<double> values;
    std::optional<int> mark;

    void serialize(Fields& fields) {
      fields("label", label);
      fields("values", values);
      fields("mark", mark);
    }

    bool operator==(const Item&) const = default;
  };

  u64 count = 0;
  Phase phase = Phase::early;
  std::array<double, 3> point = {};
  std::vector<Item> items;

  void serialize(Fields& fields) {
    fields("count", count);
    fields("phase", phase, std::array<std::string_view, 2>{"early", "late"});
    fields("point", std::span<double>(point));
    fields("items", items);
  }

  bool operator==(const SampleState&) const = default;
};

inline std::string encode_sample_state(SampleState state) {
  Checkpoint checkpoint;
  Fields::storing(checkpoint.stages)("sample", state);
  std::string bytes;
  encode_checkpoint(checkpoint.origin, checkpoint.stages,
                    [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

inline SampleState decode_sample_state(std::string_view bytes) {
  Checkpoint checkpoint = decode_checkpoint(bytes);
  SampleState state;
  Fields::restoring(checkpoint.stages)("sample", state);
  return state;
}

inline std::string with_right_checksum(std::string bytes) {
  bytes.resize(std::max<std::size_t>(bytes.size() / 8, 1) * 8);
  const u64 sum = checksum(std::string_view(bytes).substr(0, bytes.size() - 8));
  std::memcpy(&bytes[bytes.size() - 8], &sum, 8);
  return bytes;
}

}  // namespace tercet
