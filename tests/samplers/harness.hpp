// The one harness of the statistical tests: a result against exact answers, in its own standard
// errors. Those errors must be small too, or any result could pass by quoting large ones.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "host/app/run/wording.hpp"
#include "host/samplers/registry.hpp"
#include "host/stats/result.hpp"

namespace tercet {

struct Moments {
  int parameter;
  double mean;
  double sd;
};

struct Exact {
  double log_z = not_applicable;
  std::vector<Moments> moments = {};
  std::vector<double> mode_weights = {};  // In falling order.
  double most_log_z_err = 0.02;
  double most_relative_mcse = 0.02;
};

// A sound sampler misses one such check in 16,000.
inline constexpr double allowed_errors = 4;

class Discrepancies {
 public:
  // `rounding` is the precision of the exact value itself.
  void compare(const std::string& what, double value, double error, double exact, double most_error,
               double rounding = 0) {
    if (!(std::abs(value - exact) <= allowed_errors * error + rounding) || !(error <= most_error)) {
      add(fmt::format("{} is {:.12g} ± {:.3g}, not {:.12g} ± at most {:.3g}", what, value, error,
                      exact, most_error));
    }
  }

  void add(std::string text) { texts_.push_back(std::move(text)); }

  testing::AssertionResult verdict(const Result& result) const {
    if (texts_.empty()) return testing::AssertionSuccess();
    return testing::AssertionFailure() << fmt::format("{} ({}): {}", name_of(result.sampler),
                                                      result.method, fmt::join(texts_, "; "));
  }

 private:
  std::vector<std::string> texts_;
};

// Says nothing of the verdict. A sampler that gives no evidence is not asked for one.
inline testing::AssertionResult matches(const Result& result, const Exact& exact) {
  Discrepancies found;
  if (!std::isnan(exact.log_z) && spec_of(result.sampler).gives_evidence) {
    found.compare("ln Z", result.log_z, result.log_z_err, exact.log_z, exact.most_log_z_err, 5e-6);
  }
  for (const auto& [i, mean, sd] : exact.moments) {
    const Marginal& m = result.marginals[i];
    found.compare(fmt::format("mean {}", i), m.mean, m.mcse, mean, exact.most_relative_mcse * sd);
    found.compare(fmt::format("sd {}", i), m.sd, m.mcse_sd, sd, 3 * exact.most_relative_mcse * sd);
  }
  if (!exact.mode_weights.empty() && result.modes.size() != exact.mode_weights.size()) {
    found.add(fmt::format("{} modes, not {}", result.modes.size(), exact.mode_weights.size()));
  } else {
    for (std::size_t k = 0; k < exact.mode_weights.size(); ++k) {
      const Mode& mode = result.modes[k];
      found.compare(fmt::format("weight {}", k), mode.weight, mode.weight_err,
                    exact.mode_weights[k], exact.most_relative_mcse, 1e-5);
    }
  }
  return found.verdict(result);
}

inline testing::AssertionResult is_ok(const Result& result) {
  Discrepancies found;
  for (const Finding& finding : result.findings) found.add(wording_of(finding).reason);
  return found.verdict(result);
}

inline testing::AssertionResult is_ok_and_matches(const Result& result, const Exact& exact) {
  return result.findings.empty() ? matches(result, exact) : is_ok(result);
}

}  // namespace tercet
