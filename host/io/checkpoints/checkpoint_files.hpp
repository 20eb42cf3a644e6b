// The checkpoints in a run's folder: checkpoints/RUN-NUMBER.bin. A run that is to replace another
// counts RUN up, and no name is used twice, so a damaged file is never written over.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/io/checkpoints/checkpoint_format.hpp"

namespace tercet {

// Tells the user something at once, such as that a checkpoint is damaged.
using Notice = std::function<void(const std::string&)>;

class CheckpointFiles {
 public:
  // Until it has read one, it stands for a new run.
  explicit CheckpointFiles(const std::filesystem::path& run_folder);

  bool any() const { return !list().empty(); }

  // The last whole one of the latest run. Throws InputError if there is none.
  Checkpoint read(const Notice& notice);

  // Keeps the checkpoint before it too, in case the new one is damaged later.
  void write(const Record& origin, const Record& stages);

  void remove_own() const;
  void remove_others() const;

 private:
  struct Name {
    u64 run;
    u64 number;

    // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 of a defaulted comparison.
    auto operator<=>(const Name&) const = default;
  };

  std::vector<Name> list() const;  // The latest first.
  std::filesystem::path path_of(Name name) const;

  std::filesystem::path folder_;
  Name last_ = {0, 0};       // Run 0 is none yet.
  std::vector<Name> whole_;  // The latest first.
};

}  // namespace tercet
