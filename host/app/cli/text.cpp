#include "host/app/cli/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

int exponent_of(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)))); }

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

std::string decimals(double value, int places) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, places);
}

std::string signed_decimals(double value, int places) {
  return std::isnan(value) ? "-" : fmt::format("{:+.{}f}", value, places);
}

std::string to_scale(double value, double scale, int digits) {
  if (std::isnan(value)) return "-";
  if (!(scale > 0) || !std::isfinite(scale) || !std::isfinite(value))
    return fmt::format("{:.6g}", value);
  const int places = digits - 1 - exponent_of(scale);
  const double size = std::max(std::abs(value), scale);
  if (size > 1e-5 && size < 1e12 && places < 14) return decimals(value, std::max(places, 0));
  return fmt::format("{:.{}e}", value, std::clamp(places + exponent_of(size), 1, 16));
}

std::string log_with_error(double value, double error) {
  if (std::isnan(error)) return decimals(value, 1);
  const int places = 1 - exponent_of(std::clamp(error, 1e-4, 1.0));
  return decimals(value, places) + " ± " + decimals(error, places);
}

std::string odds(double log_odds) {
  const double size = std::abs(log_odds);
  const std::string ratio = size < 11 ? to_scale(std::exp(size), std::exp(size), 2)
                                      : fmt::format("10^{:.1f}", size / std::log(10));
  return log_odds < 0 ? "1 to " + ratio : ratio + " to 1";
}

std::string abbreviated(double value) {
  if (!(value >= 999.5 && std::isfinite(value))) return decimals(value, value < 9.95 ? 1 : 0);
  const int thousands = std::min(4, exponent_of(value * 1.0005) / 3);
  const double mantissa = value / std::pow(1000, thousands);
  return to_scale(mantissa, mantissa * 1.0005) + " kMGT"[thousands];
}

std::string duration(double seconds) {
  const std::array units = {" s", " ms", " us", " ns"};
  std::size_t unit = 0;
  for (; seconds < 1 && unit + 1 < units.size(); ++unit) seconds *= 1000;
  return decimals(seconds, seconds < 10 ? 1 : 0) + units[unit];
}

std::string verdict_count(int ok_runs, int runs) {
  return ok_runs == runs ? fmt::format("ok {0}/{0}", runs)
                         : fmt::format("unreliable {}/{}", runs - ok_runs, runs);
}

std::string small_histogram(std::span<const double> values, std::span<const double> weights) {
  constexpr int bins = 16;
  constexpr std::size_t most_points = 20011;  // A prime, so as not to keep step with the chains.
  std::vector<double> sample;
  for (const std::size_t k : spread_indices(values.size(), weights, most_points))
    sample.push_back(values[k]);
  const std::size_t tail = sample.size() / 500;
  std::ranges::nth_element(sample, sample.begin() + tail);
  const double low = sample[tail];
  std::ranges::nth_element(sample, sample.end() - 1 - tail);
  const double high = sample[sample.size() - 1 - tail];

  std::array<double, bins> counts = {};
  for (const double value : sample) {
    const double place = high > low ? (value - low) / (high - low) : 0.5;
    if (place >= 0 && place <= 1) ++counts[std::min(bins - 1, static_cast<int>(place * bins))];
  }
  const std::array blocks = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double tallest = std::max(1.0, std::ranges::max(counts));
  std::string line;
  for (const double count : counts)
    line += blocks[static_cast<int>(std::ceil(8 * count / tallest))];
  return line;
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return safe;
}

std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::size_t left_aligned) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += i < left_aligned ? row[i] + padding : padding + row[i];
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += printable(line) + '\n';
  }
  return text;
}

void print_table(const std::vector<std::vector<std::string>>& rows, std::size_t left_aligned) {
  fmt::print("{}", format_table(rows, left_aligned));
}

}  // namespace tercet
