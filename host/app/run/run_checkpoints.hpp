// Joins one run to the checkpoints in its folder.
#pragma once

#include "host/app/run/origin.hpp"
#include "host/io/checkpoints/checkpoint_files.hpp"
#include "host/samplers/checkpointer.hpp"

namespace tercet {

// The origin of the run that would be resumed in this folder. Throws InputError.
Origin read_origin(const std::filesystem::path& folder);

class RunCheckpoints {
 public:
  // When resuming, it gives the settings that run's seed and start. Throws InputError.
  RunCheckpoints(const RunRequest& request, const Setup& setup, std::string_view device,
                 CheckpointFiles& files, bool resumes, Settings& settings, Notice notice);
  RunCheckpoints(const RunCheckpoints&) = delete;
  RunCheckpoints& operator=(const RunCheckpoints&) = delete;

  Checkpointer& checkpointer() { return *checkpointer_; }
  const std::vector<std::string>& notes() const { return notes_; }

  // After a fault of the input or the model. A run that has barely begun leaves its folder free for
  // the next attempt.
  void abandon();

 private:
  bool write(const Record& stages);

  const Model& model_;
  CheckpointFiles& files_;
  Notice notice_;
  Record origin_ = {"origin"};
  std::vector<std::string> notes_;
  std::optional<Checkpointer> checkpointer_;
  bool has_progress_;
  bool failing_ = false;
};

}  // namespace tercet
