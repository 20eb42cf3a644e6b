#include "host/samplers/call_log.hpp"

#include <algorithm>

namespace tercet {

CallLog::CallLog(RunContext& context, std::string name)
    : context(context),
      stage_(context, std::move(name), [this](Fields& fields) { serialize(fields); }) {}

void CallLog::serialize(Fields& fields) {
  std::vector<u64> keys;
  keys.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) keys.push_back(key);
  fields("launch_keys", keys);
  for (const u64 key : keys) {
    fields("launch_calls", entries_[key].calls);
    fields("launch_results", entries_[key].results);
  }
  if (fields.restores()) unused_ = entries_.size();
}

std::vector<double> CallLog::recall(const std::function<u64()>& key,
                                    const std::function<std::vector<double>()>& launch) {
  u64 own_key = context.has_checkpoints() ? key() : 0;
  // A launch that is repeated costs its calls again, as it does without checkpoints.
  while (entries_.contains(own_key) && entries_[own_key].is_used) ++own_key;
  if (const auto found = entries_.find(own_key); found != entries_.end()) {
    Entry& entry = found->second;
    entry.is_used = true;
    --unused_;
    calls_ += entry.calls;
    context.check_interrupt();
    return entry.results;
  }
  const u64 before = context.calls();
  std::vector<double> results = launch();
  const auto calls = static_cast<double>(context.calls() - before);
  calls_ += calls;
  is_replaying_ &= calls == 0;
  if (context.has_checkpoints()) entries_[own_key] = {calls, results, true};
  context.safe_point();
  return results;
}

double CallLog::calls_per_launch(bool with_gradient) const {
  constexpr double fewest = 1024;
  constexpr double most = 8192;
  constexpr double core_seconds = 0.1;
  if (context.settings.frugal.value_or(false)) return fewest;
  return std::clamp(core_seconds / context.target.nominal_seconds(with_gradient), fewest, most);
}

double CallLog::calls_within_limits() {
  const Settings& settings = context.settings;
  return recall(
      [&] {
        return hash_of({calls_, settings.max_seconds}, settings.max_calls.value_or(0));
      },
      [&] { return std::vector{context.calls_within_limits()}; })[0];
}

std::optional<Finding> CallLog::limit_reached() const {
  return is_replaying_ && unused_ > 0 ? std::nullopt : context.limit_reached();
}

void CallLog::finish() {
  std::erase_if(entries_, [](const auto& each) { return !each.second.is_used; });
  stage_.finish();
}

}  // namespace tercet
