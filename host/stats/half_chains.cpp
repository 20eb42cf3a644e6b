#include "host/stats/half_chains.hpp"

#include <stdexcept>

namespace tercet::diagnostics {

i64 chain_length(i64 draws, int chains) {
  if (chains < 1 || draws % chains != 0) {
    throw std::invalid_argument("the draws do not divide into chains of one length");
  }
  return draws / chains;
}

HalfChains::HalfChains(Device& device, i64 chains, i64 draws_per_chain)
    : values_(device), view_{2 * chains, draws_per_chain / 2, draws_per_chain, nullptr, nullptr,
                             nullptr} {
  values_.reset(view_.count * (view_.stride() + 2));
  view_.deviations = values_.data();
  view_.means = view_.row(view_.count);
  view_.squares = view_.means + view_.count;
}

}  // namespace tercet::diagnostics
