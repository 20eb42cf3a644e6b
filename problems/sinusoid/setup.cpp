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
  // Chi-squared holds no wave in f that is shorter than 1 / span.
  const double scan_step = 0.5 / (times.high - times.low);
  std::vector<Parameter> all = {{"f", uniform(0.05, 3), positive, scan_step},
                                {"a", uniform(-5, 5)},
                                {"b", uniform(-5, 5)},
                                {"offset", fixed_at(0)},
                                {"jitter", fixed_at(0), positive}};
  if (data.is_reference) return all;

  const Interval frequencies = default_frequency_range(data.columns.at("t"));
  const double scale = spread(data);
  const double level = mean(data.columns.at("y"));
  const int level_digits = 3 + static_cast<int>(std::log10(1 + std::abs(level) / scale));
  // Normal priors on the linear parameters keep their integral exact.
  const Prior scaled[] = {uniform(rounded(frequencies.low, 3), rounded(frequencies.high, 6)),
                          normal(0, 2 * scale), normal(0, 2 * scale),
                          normal(rounded(level, level_digits), 2 * scale), uniform(0, 2 * scale)};
  for (int i = 0; i < SinusoidModel::size(); ++i) {
    all[i].prior = scaled[i];
    all[i].scaled_from_data = true;
  }
  return all;
}

PreparedModel prepare(const Data& data, std::span<const Prior> priors) {
  const std::vector<double>& t = data.columns.at("t");
  const std::vector<double>& y = data.columns.at("y");
  const std::vector<double>& y_err = data.columns.at("y_err");
  const Interval times = time_range(data);
  const double t0 = data.is_reference ? 0 : std::midpoint(times.low, times.high);
  const Prior& jitter = priors[SinusoidModel::jitter];

  SinusoidModel model = {.table = nullptr,
                         .rows = static_cast<int>(t.size()),
                         .free_jitter = jitter.is_free(),
                         .level = mean(y),
                         .variance_unit = std::pow(spread(data), 2),
                         .constant = 0};
  std::vector<double> table;
  for (std::size_t i = 0; i < t.size(); ++i) {
    const double error2 = y_err[i] * y_err[i];
    const double variance =
        model.free_jitter ? model.variance_unit : error2 + jitter.center * jitter.center;
    table.insert(table.end(),
                 {t[i] - t0, y[i] - model.level, model.free_jitter ? error2 : 1 / variance});
    model.constant -= half_log_two_pi + 0.5 * std::log(variance);
  }
  return {model, std::move(table), {{"t0", t0}}};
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
  return {"sinusoid", reference_csv, std::move(roles), parameters, prepare};
}

}  // namespace tercet
