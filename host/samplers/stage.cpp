#include "host/samplers/stage.hpp"

#include "host/samplers/checkpointer.hpp"

namespace tercet {

Stage::Stage(RunContext& context, std::string name, Naming naming)
    : context_(context),
      checkpointer_(context.control_.checkpointer),
      naming_(std::move(naming)),
      before_(context.costs()) {
  if (checkpointer_ == nullptr) return;
  if (checkpointer_->open_stages_ == 0) {
    if (const int times = ++checkpointer_->times_opened_[name]; times > 1)
      name.append(" ").append(std::to_string(times));
    Record& stages = checkpointer_->stages_;
    if (Record* stored = stages.find(name)) {
      serialize(Fields::restoring(*stored));
      resumed_ = true;
    }
    checkpointer_->copy_open_stage_ = [this, &stages, name] {
      serialize(Fields::storing(stages.find_or_add(name)));
    };
  }
  ++checkpointer_->open_stages_;
}

// A stage carries its own costs, so that a resumed run has spent at each point what the first had.
void Stage::serialize(Fields fields) {
  const RunContext::Costs now = context_.costs();
  RunContext::Costs own = {now.calls - before_.calls, now.gradient_calls - before_.gradient_calls,
                           now.overflows - before_.overflows,
                           now.start_rounds - before_.start_rounds, now.seconds - before_.seconds};
  fields("calls", own.calls);
  fields("gradient_calls", own.gradient_calls);
  if (fields.has("overflows")) fields("overflows", own.overflows);
  fields("start_rounds", own.start_rounds);
  fields("seconds", own.seconds);
  fields("warmup_seconds", context_.warmup_seconds_);
  if (fields.restores()) context_.add_costs(own);
  naming_(fields);
}

void Stage::finish() {
  if (checkpointer_ == nullptr) return;
  const bool is_outermost = checkpointer_->open_stages_ == 1;
  checkpointer_->take_copy();
  close();
  if (is_outermost) context_.safe_point();
}

void Stage::close() {
  if (checkpointer_ != nullptr) --checkpointer_->open_stages_;
  checkpointer_ = nullptr;
}

}  // namespace tercet
