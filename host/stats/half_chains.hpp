// Chains cut in two, so that a drift within one shows as a difference between two.
#pragma once

#include "host/base/buffer.hpp"
#include "kernels/reductions/half_chains.hpp"

namespace tercet::diagnostics {

// The length of each chain. Throws std::invalid_argument unless the draws divide evenly.
i64 chain_length(i64 draws, int chains);

inline constexpr i64 shortest_chain = 4;

// Room for one series at a time.
class HalfChains {
 public:
  HalfChains(Device& device, i64 chains, i64 draws_per_chain);

  Device& device() const { return values_.device(); }
  const Halves& view() const { return view_; }

  // Takes series(i) as draw i of all the chains, one after another.
  template <class Series>
  void assign(const Series& series) {
    device().for_each(view_.count, FillHalves<Series>{series, view_}, view_.length);
  }

  // Takes what a kernel has written into the rows.
  void center() { device().for_each(view_.count, CenterHalves{view_}, view_.length); }

 private:
  Buffer<double> values_;
  Halves view_;
};

}  // namespace tercet::diagnostics
