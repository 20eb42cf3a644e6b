// Convergence diagnostics of Markov chains (Vehtari et al. 2021).
#pragma once

#include <span>

#include "host/base/device.hpp"
#include "host/stats/marginal.hpp"

namespace tercet {

// `draws` holds `chains` chains of one length, one after another, in the device's memory. Each run
// of `chains_per_group` chains is coupled (the walkers of an ensemble) or began at one point (a
// superchain), and counts as one pooled chain in R-hat.
Marginal summarize_chains(Device& device, std::span<const double> draws, int chains,
                          int chains_per_group = 1);

inline Marginal summarize_chains(std::span<const double> draws, int chains,
                                 int chains_per_group = 1) {
  return summarize_chains(host_device(), draws, chains, chains_per_group);
}

}  // namespace tercet
