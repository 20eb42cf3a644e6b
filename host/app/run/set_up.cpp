#include "host/app/run/set_up.hpp"

#include "host/base/refuse.hpp"
#include "host/models/header/setup.hpp"
#include "host/models/linear/setup.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

void require_applicable(const ModelRequest& request, const Problem& problem) {
  const bool has_matrix = !request.covariance_file.empty() || !request.systematics_file.empty();
  if (has_matrix && !problem.takes_covariance)
    refuse("--covariance and --systematics do not apply to {}. Leave them out.", problem.name);
  if (!request.covariance_file.empty() && !request.systematics_file.empty())
    refuse(
        "--covariance is the whole covariance, so --systematics cannot add to it. Give one of "
        "them.");
  if (request.harmonics > 1 && !problem.takes_harmonics)
    refuse("--harmonics does not apply to {}. Leave it out.", problem.name);
  if (request.data_file.empty() &&
      (has_matrix || !request.columns.empty() || !request.where.empty())) {
    refuse("{} needs a table. Give one with --data FILE.", has_matrix              ? "A covariance"
                                                           : request.where.empty() ? "--columns"
                                                                                   : "--where");
  }
}

}  // namespace

bool names_header(const ModelRequest& request) {
  return request.model.find_first_of("./") != std::string::npos;
}

Setup set_up(const ModelRequest& request) {
  if (request.model != "linear" && request.linear != linear::Options())
    refuse("--response, --family and their like apply only to the model linear. Leave them out.");
  if (names_header(request)) {
    require_applicable(request, {"a model's header"});
    return set_up_header(request);
  }
  if (!request.compile_flags.empty())
    refuse("--compile-flags applies only to a model's header. Leave it out.");
  if (request.model == "linear") {
    require_applicable(request, {"linear"});
    return set_up_linear(request);
  }
  require_applicable(request, find_problem(request.model));
  return set_up_built_in(request);
}

}  // namespace tercet
