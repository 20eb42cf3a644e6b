// The launches of a method that is a deterministic function of their results. Its checkpoints hold
// only those results, and a resumed run goes through the method again without the likelihood.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "host/base/hash.hpp"
#include "host/samplers/stage.hpp"

namespace tercet {

class CallLog {
 public:
  CallLog(RunContext& context, std::string name);

  RunContext& context;

  // What `launch` returns, or has returned for this key. The key must cover all of its inputs. It
  // is asked for only if the run has checkpoints.
  std::vector<double> recall(const std::function<u64()>& key,
                             const std::function<std::vector<double>()>& launch);

  // Of the launches so far, whether they were made or recalled.
  double calls() const { return calls_; }
  // How many calls a launch should make. Unlike the context's figure, it follows no clock and no
  // limit, so a resumed run makes the same launches.
  double calls_per_launch(bool with_gradient) const;
  // Of the context, but the same again in a replay.
  double calls_within_limits();

  // No limit is reached while launches are still being recalled.
  std::optional<Finding> limit_reached() const;
  void finish();

 private:
  struct Entry {
    double calls = 0;
    std::vector<double> results = {};
    bool is_used = false;
  };

  void serialize(Fields& fields);

  std::map<u64, Entry> entries_;
  std::size_t unused_ = 0;
  double calls_ = 0;
  bool is_replaying_ = true;
  Stage stage_;
};

template <class T>
u64 hash_of(std::span<const T> values, u64 key) {
  return hash_text({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, key);
}

inline u64 hash_of(std::initializer_list<double> values, u64 key) {
  return hash_of(std::span(values.begin(), values.size()), key);
}

}  // namespace tercet
