// What a user may choose about a linear model, besides its priors.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace tercet::linear {

enum class Family { scaled, conjugate, weak, flat, lasso, horseshoe };
inline constexpr std::array<std::string_view, 6> family_names = {
    "default", "conjugate", "weak", "flat", "lasso", "horseshoe"};

struct Options {
  Family family = Family::scaled;
  std::string response;
  // Lists of columns.
  std::string predictors;
  std::string exclude;
  std::string categorical;
  bool no_intercept = false;

  // For the shrinkage families, whose defaults differ.
  bool standardize = false;
  bool no_standardize = false;
  bool unshrunk_intercept = false;
  bool shrunk_intercept = false;

  std::optional<double> draw_megabytes;
  bool keeps_all_rows = false;  // For the pointwise log likelihood, however many they are.

  bool operator==(const Options&) const = default;
};

}  // namespace tercet::linear
