// The labels that a user gives parameters, for figures, tables and exports.
#pragma once

#include "host/app/run/request.hpp"

namespace tercet {

// Gives the set-up the request's labels, over those of the result that it resumes. Throws
// InputError.
void add_labels(const RunRequest& request, Setup& setup);

}  // namespace tercet
