#include "problems/supernovae/review.hpp"

#include <array>
#include <cmath>

#include "host/models/open_table.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

// How far the values lie from distance moduli. Apparent magnitudes lie some 19 below.
double offset_from_moduli(const Columns& columns) {
  const std::vector<double>& z = columns.at("z");
  double offset = 0;
  for (std::size_t i = 0; i < z.size(); ++i) {
    // The luminosity distance in Mpc for H0 = 70, to 0.3 mag up to z = 2.
    const double distance = 4283 * z[i] * (1 + z[i] / (1 + 0.7 * z[i]));
    offset += (columns.at("mu")[i] - 25 - 5 * std::log10(distance)) / z.size();
  }
  return offset;
}

// With H0 and M both fixed, a sample on another distance scale bends Om and w to make up for it.
void review_distance_scale(const Fitted& fitted) {
  constexpr int nodes = 40;
  constexpr double most_gain = 16;  // In chi-squared, so 4 sd.
  const std::vector<Parameter>& free = fitted.setup.target.parameters;
  if (fitted.data.is_reference || fitted.setup.request.model != "wcdm" || free.size() != 2 ||
      fitted.is_given("H0") || fitted.is_given("M"))
    return;
  double least = fitted.result.chi_squared;
  double best_offset = 0;
  for (int row = 0; row < nodes; ++row) {
    for (int column = 0; column < nodes; ++column) {
      std::vector<double> values =
          fitted.all_values(std::array{quantile_of(free[0].prior, (row + 0.5) / nodes),
                                       quantile_of(free[1].prior, (column + 0.5) / nodes)});
      // It is a parabola in M, which is the last parameter.
      const auto chi_squared = [&](double offset) {
        values.back() = offset;
        return fitted.chi_squared(values);
      };
      const double above = chi_squared(1);
      const double below = chi_squared(-1);
      const double offset = (below - above) / (2 * (above + below - 2 * chi_squared(0)));
      if (const double value = chi_squared(offset); value < least) {
        least = value;
        best_offset = offset;
      }
    }
  }
  // Errors that are too small inflate the gain.
  if (fitted.result.chi_squared - least >= most_gain * std::max(1.0, least / fitted.setup.rows))
    fitted.result.findings.push_back({Rule::distance_scale, "M", best_offset});
}

void review_supernovae(const Fitted& fitted, bool was_cut_short) {
  review_chi_squared(fitted);
  if (was_cut_short) return;
  Findings& findings = fitted.result.findings;
  const std::size_t earlier = findings.size();
  review_default_priors(fitted);
  review_distance_scale(fitted);
  if (findings.size() == earlier || fitted.is_given("M")) return;
  const double offset = offset_from_moduli(fitted.data.columns);
  for (std::size_t k = earlier; k < findings.size() && std::abs(offset) >= 3; ++k) {
    findings[k].remedy = Remedy::free_magnitude;
    findings[k].figures.push_back(offset);
  }
}

}  // namespace

Review finish_supernovae(Setup& /*setup*/, const Data& /*data*/) { return review_supernovae; }

std::optional<Setup> without_z_hel(const Setup& setup, const Data& data) {
  if (!data.columns.contains("z_hel") || parse_assignments(setup.request.columns).contains("z_hel"))
    return std::nullopt;
  Data former = data;
  former.columns.erase("z_hel");
  return set_up(setup.request, std::move(former));
}

}  // namespace tercet
