#include "problems/sinusoid/setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "problems/input_error.hpp"
#include "problems/sinusoid/frequency_range.hpp"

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

std::vector<Parameter> parameters(const Data& data) {
  const Interval times = time_range(data);
  const Interval positive = {0, infinity()};
  // Chi-squared holds no wave in f that is shorter than 1 / (span harmonics).
  const double scan_step = 0.5 / (times.high - times.low) / data.harmonics;
  std::vector<Parameter> all = {{"f", uniform(0.05, 3), positive, scan_step}};
  all.front().needs_proper_prior = true;
  for (int k = 1; k <= data.harmonics; ++k) {
    for (const char* letter : {"a", "b"}) {
      all.push_back({.name = letter + (k > 1 ? std::to_string(k) : ""),
                     .prior = uniform(-5, 5),
                     .part = Part::amplitude});
    }
  }
  all.push_back({"offset", fixed_at(0)});
  all.push_back(
      {.name = "jitter", .prior = fixed_at(0), .domain = positive, .part = Part::scatter});
  if (data.is_reference) return all;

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
  return all;
}

template <class Model>
PreparedModel prepare_as(const Data& data, std::span<const Prior> priors) {
  const std::vector<double>& t = data.columns.at("t");
  const std::vector<double>& y = data.columns.at("y");
  const std::vector<double>& y_err = data.columns.at("y_err");
  const Interval times = time_range(data);
  const double t0 = data.is_reference ? 0 : std::midpoint(times.low, times.high);
  const Prior& jitter = priors.back();

  Model model = {.table = nullptr,
                 .rows = static_cast<int>(t.size()),
                 .harmonics = data.harmonics,
                 .free_jitter = jitter.is_free(),
                 .level = mean(y),
                 .variance_unit = std::pow(spread(data), 2),
                 .constant = 0};
  std::vector<double> table;
  double log_norm = 0;
  for (std::size_t i = 0; i < t.size(); ++i) {
    const double error2 = y_err[i] * y_err[i];
    const double variance = error2 + (model.free_jitter ? 0 : jitter.center * jitter.center);
    table.insert(table.end(),
                 {t[i] - t0, y[i] - model.level, model.free_jitter ? error2 : 1 / variance});
    log_norm -= half_log_two_pi + 0.5 * std::log(variance);
  }
  model.constant = model.free_jitter
                       ? -model.rows * (half_log_two_pi + 0.5 * std::log(model.variance_unit))
                       : log_norm;
  return {model, std::move(table), log_norm, {{"t0", t0}}};
}

PreparedModel prepare(const Data& data, std::span<const Prior> priors) {
  return data.harmonics > 1 ? prepare_as<HarmonicSinusoidModel>(data, priors)
                            : prepare_as<PlainSinusoidModel>(data, priors);
}

}  // namespace

Problem sinusoid_problem() {
  std::vector<Role> roles = {
      {"t", {"time", "jd", "mjd", "bjd", "hjd", "rjd", "bjd_tdb", "epoch", "date"}},
      {"y", {"mag", "magnitude", "flux", "rv", "vrad", "vel", "velocity", "mnvel", "value"}},
      {"y_err",
       {"yerr", "dy", "err", "error", "sigma", "magerr", "mag_err", "e_mag", "flux_err", "fluxerr",
        "rv_err", "rverr", "e_rv", "svrad", "errvel"},
       ValueRange::positive},
  };
  return {.name = "sinusoid",
          .reference_csv = reference_csv,
          .roles = std::move(roles),
          .parameters = parameters,
          .prepare = prepare,
          .takes_harmonics = true};
}

}  // namespace tercet
