#include "host/io/export/interval.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/stats/marginal.hpp"
#include "host/stats/whole_numbers.hpp"

namespace tercet {
namespace {

// The power of ten of its first digit, once it is rounded to so many: that of 0.0996 is -1.
int leading_place(double value, int digits) {
  const std::string text = fmt::format("{:.{}e}", value, digits - 1);
  return std::stoi(text.substr(text.find('e') + 1));
}

// In units of 10^exponent, and rounded at 10^place.
std::string rounded_at(double value, int place, int exponent) {
  const long double steps = std::round(value / std::pow(10.0L, place)) + 0.0L;  // Not -0.
  return fmt::format("{:.{}f}", steps * std::pow(10.0L, place - exponent),
                     std::max(exponent - place, 0));
}

std::string times_power(const std::string& text, int exponent) {
  return fmt::format("{} \\times 10^{{{}}}", text, exponent);
}

std::string quoted_constant(double value) {
  const std::string text = fmt::format("{:.10g}", value);
  const std::size_t e = text.find('e');
  return e == text.npos ? text : times_power(text.substr(0, e), std::stoi(text.substr(e + 1)));
}

}  // namespace

CentralInterval central_interval(std::vector<double> draws) {
  if (draws.empty() || std::ranges::any_of(draws, [](double x) { return std::isnan(x); }))
    return {not_applicable, not_applicable, not_applicable};
  const auto quantile = [&](double share) {
    const auto at = draws.begin() + std::llround(share * static_cast<double>(draws.size() - 1));
    std::ranges::nth_element(draws, at);
    return *at;
  };
  const double median = quantile(0.5);
  return {median, median - quantile(0.16), quantile(0.84) - median, are_whole(draws)};
}

std::string quoted_interval(const CentralInterval& interval) {
  const auto [median, below, above, is_whole] = interval;
  if (!std::isfinite(median + below + above)) return "";
  const auto [least, most] = std::minmax(below, above);
  if (most == 0) return quoted_constant(median);
  int place = leading_place(least > 0 ? least : most, 2) - 1;
  if (is_whole) place = std::max(place, 0);
  const int size = leading_place(std::max(std::abs(median), most), 3);
  // A power of ten takes the place of a row of zeros.
  const int exponent = size < -3 || place > 2 ? size : 0;
  const std::string middle = rounded_at(median, place, exponent);
  const std::string lower = rounded_at(below, place, exponent);
  const std::string upper = rounded_at(above, place, exponent);
  const std::string text = lower == upper ? fmt::format("{} \\pm {}", middle, upper)
                                          : fmt::format("{}^{{+{}}}_{{-{}}}", middle, upper, lower);
  return exponent == 0 ? text : times_power('(' + text + ')', exponent);
}

}  // namespace tercet
