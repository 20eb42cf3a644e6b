// What a checkpoint knows of its run, besides the samplers' state.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/app/run/request.hpp"
#include "host/base/state_record.hpp"
#include "host/io/results/manifest.hpp"

namespace tercet {

// The name of a fact that runs of release 0.1.0 lack.
inline constexpr const char* other_sources_fact = "a file that the model includes or links";

struct Origin : Invocation {
  // Something that must be the same when the run is resumed.
  struct Fact {
    std::string name;
    std::string value;

    void serialize(Fields& fields);
  };

  std::optional<StartingMode> start;
  std::vector<Fact> facts;
  std::string build;  // With the device.
  std::vector<std::string> notes;

  void serialize(Fields& fields);
};

Origin origin_of(const RunRequest& request, const Settings& settings, const Setup& setup,
                 std::string_view device);

// Throws the InputError which says that `what` is not as it was when the run in `folder` began.
[[noreturn]] void refuse_changed(const std::string& folder, std::string_view what);

// Throws InputError unless `now` is the same run as `earlier`. Notes a change of build or device.
void continue_origin(const Origin& earlier, Origin& now, const std::string& folder);

// The seed of a command: the request's, that of the manifest being resumed, or a fresh one.
// Throws InputError if the first two differ.
u64 seed_for(const RunRequest& request, const std::optional<Manifest>& resumed = {});

}  // namespace tercet
