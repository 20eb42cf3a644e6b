// A loop of a sampler that a checkpoint can resume.
//
//   Stage stage(context, "pilots", [&](Fields& fields) { fields("round", round); ... });
//   if (!stage.resumed()) ...             Work that comes before the loop.
//   while (... && !context.limit_reached()) ...
//   stage.finish();
//
// The named state must be whole at finish(), and wherever the loop calls limit_reached() or
// safe_point(), and entering the loop again with it must lead on from there. A resumed run passes
// through all its stages: a finished one gets its last state, so its loop ends at once, unless the
// goal has been raised. What happens outside any stage is simply done again.
#pragma once

#include <functional>
#include <string>

#include "host/base/state_record.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

// Does nothing in a run without checkpoints, or within another stage.
class Stage {
 public:
  using Naming = std::function<void(Fields&)>;

  // Restores the state, if the checkpoint has it. A name that is used again gets a number.
  Stage(RunContext& context, std::string name, Naming naming);
  ~Stage() { close(); }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  bool resumed() const { return resumed_; }

  // After this the state may be changed or moved.
  void finish();

 private:
  void serialize(Fields fields);
  void close();

  RunContext& context_;
  Checkpointer* checkpointer_;  // Null once closed.
  Naming naming_;
  RunContext::Costs before_;
  bool resumed_ = false;
};

}  // namespace tercet
