// Floating-point operations, by which devices size their work. The declaring pass counts them.
//
// These names stay out of tercet::model, which a user's header sees without a prefix.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

namespace cost {
inline constexpr double slope = 2;  // To pass a derivative on to one argument.
inline constexpr double division = 8;
inline constexpr double root = 12;
inline constexpr double exponential = 25;
inline constexpr double logarithm = 35;
inline constexpr double wave = 35;  // A sine with its cosine.
inline constexpr double special = 60;
}  // namespace cost

// A number that tallies what is done with it.
template <class A>
concept Counted = A::Track::counts;

// Counts work that is done on the raw values of numbers of this type.
template <class A>
TERCET_HD void spend([[maybe_unused]] double operations) {
  if constexpr (Counted<A>) A::Track::spend(operations);
}

}  // namespace tercet
