#include "host/models/agreement.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/evaluations.hpp"

namespace tercet {
namespace {

// The two round differently, and a gradient is a sum of large terms that cancel, so differences
// are measured against the median size as well. Far out in a prior a model may be so ill
// conditioned that a few points differ all the same.
bool agree(std::span<const double> tested, std::span<const double> trusted, int row_size) {
  constexpr double most_differing_share = 0.04;
  for (int column = 0; column < row_size; ++column) {
    std::vector<double> sizes = {0};
    for (std::size_t k = column; k < trusted.size(); k += row_size) {
      if (std::isfinite(trusted[k])) sizes.push_back(std::abs(trusted[k]));
    }
    const auto median = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, median);
    double differing = 0;
    for (std::size_t k = column; k < trusted.size(); k += row_size) {
      // Where the likelihood is zero, a gradient may be anything.
      const bool same =
          tested[k] == trusted[k] || (std::isnan(tested[k]) && std::isnan(trusted[k]));
      const double size = 1 + *median + std::min(std::abs(trusted[k]), std::abs(tested[k]));
      differing += same || std::abs(tested[k] - trusted[k]) < 1e-7 * size ? 0 : 1;
    }
    if (differing * row_size > most_differing_share * trusted.size()) return false;
  }
  return true;
}

Evaluations probe(const Target& target, Space space, Backend& backend) {
  Evaluations at(target, space, 256);
  for (int k = 0; k < at.count; ++k) at.draw_from_prior(target, k, Random(0, Purpose::start, k, 0));
  at.run_on(backend);
  return at;
}

}  // namespace

void require_agreement(const Target& target, Backend& tested, Backend& trusted) {
  for (const Space space : {Space::unit, Space::natural, Space::unconstrained, Space::collapsed}) {
    // Without linear parameters it is the natural space again.
    if (space == Space::collapsed && target.linear.empty()) continue;
    const Evaluations other = probe(target, space, trusted);
    try {
      const Evaluations one = probe(target, space, tested);
      // Where the amplitudes are degenerate, their conditional mean is mostly rounding.
      const int extras = space == Space::collapsed ? 0 : other.extra_count;
      if (agree(one.log_like, other.log_like, 1) && agree(one.log_prior, other.log_prior, 1) &&
          agree(one.extras, other.extras, extras)) {
        continue;
      }
    } catch (const ModelFault&) {
      // The CPU met no NaN there.
    }
    throw DeviceError("the GPU and the CPU disagree about the likelihood");
  }
}

}  // namespace tercet
