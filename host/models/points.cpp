#include "host/models/points.hpp"

#include <numeric>

#include "host/base/input_error.hpp"

namespace tercet {

std::vector<double> points_of(std::span<const Prior> priors, const Draws& draws,
                              std::span<const std::size_t> picks) {
  std::vector<double> points(picks.size() * priors.size());
  int free = 0;
  for (std::size_t i = 0; i < priors.size(); free += priors[i++].is_free() ? 1 : 0) {
    for (std::size_t k = 0; k < picks.size(); ++k)
      points[k * priors.size() + i] =
          priors[i].is_free() ? draws.parameter(free)[picks[k]] : priors[i].center;
  }
  return points;
}

void record_through(Setup& setup,
                    const std::function<std::vector<double>(std::vector<double>)>& outputs_at) {
  Target& target = setup.target;
  target.record_all = [outputs_at, priors = setup.priors()](const Draws& draws, Draws& outputs) {
    const i64 per_call = 1 + (i64{1} << 18) / (std::ssize(priors) + outputs.dim());
    for (i64 first = 0; first < draws.count() && outputs.dim() > 0; first += per_call) {
      std::vector<std::size_t> picks(std::min(per_call, draws.count() - first));
      std::iota(picks.begin(), picks.end(), first);
      const std::vector<double> values = outputs_at(points_of(priors, draws, picks));
      for (int j = 0; j < outputs.dim(); ++j) {
        for (std::size_t k = 0; k < picks.size(); ++k)
          outputs.parameter(j)[first + k] = values[k * outputs.dim() + j];
      }
    }
  };
  target.record = [all = target.record_all, count = static_cast<int>(target.outputs.size())](
                      std::span<const double> point, double* outputs) {
    Draws one(static_cast<int>(point.size()), 1, 1);
    Draws result(count, 1, 1);
    for (int i = 0; i < one.dim(); ++i) one.parameter(i)[0] = point[i];
    all(one, result);
    for (int j = 0; j < count; ++j) outputs[j] = result.parameter(j)[0];
  };
}

ModelRequest bare_request(const ModelRequest& request) {
  ModelRequest bare = {request.model};
  if (!request.columns.empty() || !request.where.empty() || !request.priors.empty() ||
      !request.covariance_file.empty() || !request.systematics_file.empty() ||
      request.harmonics != bare.harmonics || !request.compile_flags.empty()) {
    throw InputError(
        "options that describe data or a built-in model do not apply to a function. Leave them "
        "out.");
  }
  return bare;
}

}  // namespace tercet
