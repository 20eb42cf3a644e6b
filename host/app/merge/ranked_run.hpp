// One posterior on several ranks: each makes an independent run with its share of the goal, and
// the first merges them.
#pragma once

#include "host/app/merge/merge.hpp"
#include "host/app/ranks/ranks.hpp"
#include "host/app/run/execute.hpp"

namespace tercet {

// Whether the request continues a run that began on several ranks. Any number may finish it.
bool resumes_ranked_run(const RunRequest& request);

// All ranks call it. The first calls `finished`, before it saves. Of the hooks it uses the others.
void execute_on_ranks(const RunRequest& request, const Ranks& ranks, const RunHooks& hooks,
                      const std::function<void(const Setup&, const RunRecord&)>& finished);

}  // namespace tercet
