#include "problems/sinusoid/setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/input_error.hpp"
#include "problems/sinusoid/folded_curve.hpp"
#include "problems/sinusoid/review.hpp"
#include "problems/sinusoid/roles.hpp"
#include "problems/sinusoid/row_means.hpp"
#include "problems/sinusoid/scales.hpp"
#include "problems/spectrum/time_series.hpp"

namespace tercet {
namespace {

constexpr std::string_view reference_csv =
#include "problems/sinusoid/reference.csv.inc"
    ;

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

std::vector<double> errors_of(const Data& data, const Prior& jitter) {
  if (data.columns.contains("y_err")) return data.columns.at("y_err");
  if (!jitter.is_free() && jitter.center == 0) {
    throw InputError(
        "the table has no errors, so the jitter is all the scatter and cannot be 0. Leave it free, "
        "fix it at the size of the errors, or name their column with --columns y_err=NAME.");
  }
  std::vector<double> errors(data.columns.at("y").size(), least_scatter * scale_of(data.columns));
  return errors;
}

void require_scatter(const Data& data) {
  const auto [least, most] = std::ranges::minmax(data.columns.at("y"));
  if (least < most || data.columns.contains("y_err")) return;
  throw InputError(
      "all rows have the same value and no errors, which leaves nothing to fit. Check the y "
      "column, or choose it with --columns y=NAME.");
}

void refine(const Data& data, std::span<Parameter> all) {
  for (Parameter& amplitude : all.subspan(1, 2 * data.harmonics)) amplitude.part = Part::amplitude;
  all.back().part = Part::scatter;
  all.back().domain.low = 0;
  if (data.is_reference) return;
  require_scatter(data);

  const double scale = scale_of(data.columns);
  const FrequencyRange frequencies = usual_frequencies(data.columns);
  if (frequencies.stops_at_nyquist) {
    all.front().remark = fmt::format(
        "The times are regular, so f stops at the Nyquist frequency. Any k x {:.6g} ± f fits as "
        "well.",
        2 * frequencies.nyquist);
  }
  const double level = mean_of(data.columns.at("y"));
  const int level_digits = 3 + static_cast<int>(std::log10(1 + std::abs(level) / scale));
  // Normal priors on the linear parameters keep their integral exact.
  for (Parameter& parameter : all) {
    parameter.prior = normal(parameter.part == Part::amplitude ? 0 : to_digits(level, level_digits),
                             prior_widths * scale);
    parameter.scaled_from_data = true;
  }
  all.front().prior = uniform(frequencies.low, frequencies.high);
  all.back().prior = uniform(0, prior_widths * scale);
}

AnyModel kernel(const Data& data) {
  return data.harmonics > 1 ? AnyModel(HarmonicSinusoidModel{}) : AnyModel(PlainSinusoidModel{});
}

ModelInputs inputs(const Data& data, std::span<const Prior> priors) {
  const Interval times = time_range(data);
  const double t0 = data.is_reference ? 0 : std::midpoint(times.low, times.high);
  const double level = mean_of(data.columns.at("y"));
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
  for (double& error : given.arrays["variance"].values = errors_of(data, jitter)) {
    error = error * error + (jitter.is_free() ? 0 : jitter.center * jitter.center);
    given.log_norm -= half_log_two_pi + 0.5 * std::log(error);
  }
  return given;
}

Review finish_sinusoid(Setup& setup, const Data& data) {
  if (!data.is_reference) {
    const std::vector<Prior> priors = setup.priors();
    auto arrays = inputs(data, priors).arrays;
    setup.target.series = std::make_shared<TimeSeries>(TimeSeries{
        std::move(arrays["t"].values), std::move(arrays["y"].values),
        std::move(arrays["variance"].values), arrays["span"].values[0], arrays["level"].values[0],
        data.harmonics, std::vector<Prior>(priors.begin() + 1, priors.end() - 1)});
  }
  return finish_period_search(setup, data);
}

RowTerms row_terms(const Setup& setup) {
  return sinusoid_terms(setup,
                        errors_of(*setup.model->fitted_data(), setup.parameters.back().prior));
}

}  // namespace

Problem sinusoid_problem() {
  return {.name = "sinusoid",
          .reference_csv = reference_csv,
          .roles = time_series_roles(),
          .kernel = kernel,
          .inputs = inputs,
          .refine = refine,
          .takes_harmonics = true,
          .finish = finish_sinusoid,
          .former_setup = before_widening,
          .fitted_curve = folded_curve,
          .recall_options = recall_harmonics,
          .period_of = period_of_first_mode,
          .row_terms = row_terms,
          .row_means = sinusoid_means};
}

}  // namespace tercet
