#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numbers>
#include <string>

#include "host/app/run/set_up.hpp"
#include "problems/built_in_model.hpp"
#include "tests/problems/evaluator.hpp"
#include "tests/support/calculus.hpp"
#include "tests/support/models.hpp"

namespace tercet {
namespace {

// At Julian dates, around a level far above the signal, in multiples of `unit`.
Data light_curve(int rows, double unit) {
  Random random(1, Purpose::start, 0, 0);
  Columns columns;
  for (int i = 0; i < rows; ++i) {
    const double t = 2'450'000 + 300 * random.uniform();
    const double error = 0.2 + random.uniform();
    columns["t"].push_back(t);
    columns["y"].push_back(unit * (1000 + std::sin(2.3 * t) + error * random.normal_pair().sine));
    columns["y_err"].push_back(unit * error);
  }
  return table_of(columns);
}

double naive_log_like(const Setup& setup, const Data& data, const Point& point) {
  std::map<std::string, long double> value;
  auto coordinate = point.begin();
  for (const Parameter& parameter : setup.parameters) {
    value[parameter.name] = parameter.prior.is_free() ? *coordinate++ : parameter.prior.center;
  }
  const Columns& columns = data.columns;
  double sum = 0;
  for (std::size_t i = 0; i < columns.at("t").size(); ++i) {
    const long double angle = 2 * std::numbers::pi_v<long double> * value.at("f") *
                              (columns.at("t")[i] - setup.constants.at("t0"));
    const long double curve =
        value.at("offset") + value.at("a") * std::sin(angle) + value.at("b") * std::cos(angle);
    sum += normal_log_density(columns.at("y")[i] - curve, std::pow(columns.at("y_err")[i], 2) +
                                                              std::pow(value.at("jitter"), 2));
  }
  return sum;
}

void expect_naive_sum(const Data& data, const std::vector<std::string>& priors) {
  const Setup setup = set_up(request_for("sinusoid", priors), data);
  SCOPED_TRACE(label_of(setup));
  const Evaluator evaluator(setup);
  for (const Point& point : prior_draws(setup.target, Space::natural, 20)) {
    const double naive = naive_log_like(setup, data, point);
    ASSERT_NEAR(evaluator.log_like(point), naive, 1e-10 * (1 + std::abs(naive)));
  }
}

TEST(Sinusoid, MatchesTheNaiveSum) {
  for (const int rows : {2, 7, 8, 9, 200}) {
    SCOPED_TRACE(rows);
    expect_naive_sum(light_curve(rows, 1), {});
    expect_naive_sum(light_curve(rows, 1), {"jitter=0"});
    expect_naive_sum(light_curve(rows, 1), {"jitter=0.7", "offset=999", "a=1"});
  }
}

TEST(Sinusoid, MatchesTheNaiveSumInAnyUnits) {
  for (const double unit : {1e-40, 1e40}) expect_naive_sum(light_curve(50, unit), {});
}

TEST(Sinusoid, CollapsedLikelihoodIsTheIntegralOverTheLinearParameters) {
  const auto setup =
      set_up(request_for("sinusoid", {"a=0.3", "b=uniform(-9,9)", "offset=normal(1000.5,1)"}),
             light_curve(12, 1));
  const Evaluator evaluator(setup);
  const double f = 0.37;
  const double jitter = 0.8;
  const double collapsed = evaluator.answer(Space::collapsed, {f, jitter})[0];
  const auto over_offset = [&](double b) {
    const auto integrand = [&](double offset) {
      return std::exp(evaluator.log_like({f, b, offset, jitter}) - collapsed - std::log(18) +
                      normal_log_density(offset - 1000.5, 1));
    };
    return simpson(integrand, 996, 1004, 60);
  };
  EXPECT_NEAR(simpson(over_offset, -6, 6, 60), 1, 1e-7);
}

}  // namespace
}  // namespace tercet
