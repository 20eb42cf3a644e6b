#include "problems/sinusoid/scales.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

namespace tercet {
namespace {

double rms_about(double center, const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += (value - center) * (value - center);
  return std::sqrt(sum / values.size());
}

double signal_to_noise(const Columns& columns) {
  // Without errors, that of a clean curve.
  constexpr double of_each_row = 30;
  if (!columns.contains("y_err")) return of_each_row * std::sqrt(columns.at("y").size());
  const double scale = scale_of(columns);
  double sum = 0;
  for (const double error : columns.at("y_err")) sum += std::pow(scale / error, 2);
  return std::sqrt(sum);
}

}  // namespace

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double to_digits(double value, int digits) {
  return std::stod(fmt::format("{:.{}g}", value, digits));
}

double scale_of(const Columns& columns) {
  const std::vector<double>& y = columns.at("y");
  const double errors = columns.contains("y_err") ? rms_about(0, columns.at("y_err")) : 0;
  return to_digits(std::max(rms_about(mean_of(y), y), errors), 2);
}

FrequencyRange usual_frequencies(const Columns& columns) {
  FrequencyRange range = default_frequency_range(columns.at("t"), signal_to_noise(columns));
  range.low = to_digits(range.low, 3);
  range.high = to_digits(range.high, 6);
  return range;
}

}  // namespace tercet
