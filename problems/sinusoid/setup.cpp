#include "problems/sinusoid/setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "problems/input_error.hpp"
#include "problems/sinusoid/frequency_range.hpp"
#include "problems/sinusoid/roles.hpp"

namespace tercet {
namespace {

constexpr std::string_view reference_csv =
#include "problems/sinusoid/reference.csv.inc"
    ;

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double rms_about(double center, const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += (value - center) * (value - center);
  return std::sqrt(sum / values.size());
}

// So that a printed prior is exactly the one in force.
double rounded(double value, int digits) {
  return std::stod(fmt::format("{:.{}g}", value, digits));
}

// Of the data's scatter, or of their errors if those are larger.
double spread(const Data& data) {
  const std::vector<double>& y = data.columns.at("y");
  return rounded(std::max(rms_about(mean(y), y), rms_about(0, data.columns.at("y_err"))), 2);
}

Interval time_range(const Data& data) {
  const std::vector<double>& t = data.columns.at("t");
  const auto [first, last] = std::minmax_element(t.begin(), t.end());
  if (*first == *last) {
    throw InputError(
        "all rows have the same time, which says nothing of a period. Check the t column, or "
        "choose it with --columns t=NAME.");
  }
  return {*first, *last};
}

void refine(const Data& data, std::span<Parameter> all) {
  for (Parameter& amplitude : all.subspan(1, 2 * data.harmonics)) amplitude.part = Part::amplitude;
  all.back().part = Part::scatter;
  all.back().domain.low = 0;
  if (data.is_reference) return;

  const double scale = spread(data);
  double signal_to_noise2 = 0;
  for (const double error : data.columns.at("y_err"))
    signal_to_noise2 += std::pow(scale / error, 2);
  const FrequencyRange frequencies =
      default_frequency_range(data.columns.at("t"), std::sqrt(signal_to_noise2));
  if (frequencies.stops_at_nyquist) {
    all.front().remark = fmt::format(
        "The times are regular, so f stops at the Nyquist frequency. Any k x {:.6g} ± f fits as "
        "well.",
        2 * frequencies.high);
  }
  const double level = mean(data.columns.at("y"));
  const int level_digits = 3 + static_cast<int>(std::log10(1 + std::abs(level) / scale));
  // Normal priors on the linear parameters keep their integral exact.
  for (Parameter& parameter : all) {
    parameter.prior =
        normal(parameter.part == Part::amplitude ? 0 : rounded(level, level_digits), 2 * scale);
    parameter.scaled_from_data = true;
  }
  all.front().prior = uniform(rounded(frequencies.low, 3), rounded(frequencies.high, 6));
  all.back().prior = uniform(0, 2 * scale);
}

AnyModel kernel(const Data& data) {
  return data.harmonics > 1 ? AnyModel(HarmonicSinusoidModel{}) : AnyModel(PlainSinusoidModel{});
}

ModelInputs inputs(const Data& data, std::span<const Prior> priors) {
  const Interval times = time_range(data);
  const double t0 = data.is_reference ? 0 : std::midpoint(times.low, times.high);
  const double level = mean(data.columns.at("y"));
  ModelInputs given = {{{"span", {{times.high - times.low}}},
                        {"harmonics", {{1.0 * data.harmonics}}},
                        {"level", {{level}}}},
                       0,
                       {{"t0", t0}}};
  if (priors.empty()) return given;

  const Prior& jitter = priors.back();
  given.arrays["free_jitter"] = {{jitter.is_free() ? 1.0 : 0.0}};
  for (double& t : given.arrays["t"].values = data.columns.at("t")) t -= t0;
  for (double& y : given.arrays["y"].values = data.columns.at("y")) y -= level;
  for (double& error : given.arrays["variance"].values = data.columns.at("y_err")) {
    error = error * error + (jitter.is_free() ? 0 : jitter.center * jitter.center);
    given.log_norm -= half_log_two_pi + 0.5 * std::log(error);
  }
  return given;
}

}  // namespace

Problem sinusoid_problem() {
  return {.name = "sinusoid",
          .reference_csv = reference_csv,
          .roles = time_series_roles(),
          .kernel = kernel,
          .inputs = inputs,
          .refine = refine,
          .takes_harmonics = true};
}

}  // namespace tercet
