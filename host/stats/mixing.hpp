// R-hat and effective sample size of a series (Vehtari et al. 2021).
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/stats/half_chains.hpp"

namespace tercet::diagnostics {

struct Series {
  std::function<void()> assign;  // Puts it into the half chains. It may be called twice.
  bool needs_ess = true;
};

struct Mixing {
  bool moves;  // Some half is not constant.
  // The first halves of a group's chains pool into one sequence, and the second halves into
  // another. NaN for a constant series; infinite when only the sequences are constant.
  double rhat;
  // The ESS for the mean of the series. A constant series counts in full, since its mean is exact.
  double ess;
};

// Whether the variance of the means of groups, over what independent chains would give, is more
// than chance allows.
bool groups_scatter_more(double variance_ratio, double groups);

// A GPU is waited for once, unless a series mixes slowly.
std::vector<Mixing> measure_mixing(HalfChains& halves, std::span<const Series> series,
                                   int chains_per_group);

// Of series(i), which is draw i of all the chains, one after another.
template <class Kernel>
double effective_size(Device& device, int chains, i64 length, const Kernel& series) {
  HalfChains halves(device, chains, length);
  const Series only = {[&] { halves.assign(series); }};
  return measure_mixing(halves, {&only, 1}, 1).front().ess;
}

}  // namespace tercet::diagnostics
