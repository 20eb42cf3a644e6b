// What a checkpoint knows of its run, besides the samplers' state.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/app/run/request.hpp"
#include "host/base/state_record.hpp"

namespace tercet {

// The name of a fact that early runs lack.
inline constexpr const char* other_sources_fact = "a file that the model includes or links";

struct Origin {
  // Something that must be the same when the run is resumed.
  struct Fact {
    std::string name;
    std::string value;

    void serialize(Fields& fields);
  };

  std::vector<std::string> words;  // Empty if they are not enough to set the model up again.
  std::string working_folder;
  std::string working_folder_from_out;  // For when both have been moved.
  u64 seed = 0;
  std::optional<StartingMode> start;
  std::vector<Fact> facts;
  std::string build;  // With the device.
  std::vector<std::string> notes;

  void serialize(Fields& fields);
};

Origin origin_of(const RunRequest& request, const Settings& settings, const Setup& setup,
                 std::string_view device);

// Throws InputError unless `now` is the same run as `earlier`. Notes a change of build or device.
void continue_origin(const Origin& earlier, Origin& now, const std::string& folder);

}  // namespace tercet
