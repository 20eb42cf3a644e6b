#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "host/app/run/set_up.hpp"
#include "host/base/input_error.hpp"
#include "problems/built_in_model.hpp"
#include "tests/problems/evaluator.hpp"
#include "tests/support/calculus.hpp"
#include "tests/support/models.hpp"

namespace tercet {
namespace {

struct Universe {
  double om = 0.3;
  double w = -1;
  double hubble = 70;
  double offset = 0;
};

Universe universe_at(const Setup& setup, const Point& point) {
  Universe universe;
  for (int i = 0; i < setup.target.dim(); ++i) {
    const Parameter& parameter = setup.target.parameters[i];
    const double value = parameter.prior.value(point[i]);
    if (parameter.name == "Om") universe.om = value;
    if (parameter.name == "w") universe.w = value;
    if (parameter.name == "H0") universe.hubble = value;
    if (parameter.name == "M") universe.offset = value;
  }
  return universe;
}

// Good to 1e-8 mag.
double exact_modulus(const Universe& universe, double z, double z_hel) {
  const auto integrand = [&](double x) {
    return std::exp(x) / std::sqrt(universe.om * std::exp(3 * x) +
                                   (1 - universe.om) * std::exp(3 * (1 + universe.w) * x));
  };
  const double integral = simpson(integrand, 0, std::log1p(z), 500);
  return 5 * std::log10((1 + z_hel) * 299792.458 / universe.hubble * integral) + 25 +
         universe.offset;
}

// Unsorted, with the deepest at z = 2.
Data survey(int rows) {
  Random random(1, Purpose::start, 0, 0);
  Columns columns;
  for (int i = 0; i < rows; ++i) {
    const double z = i == rows / 2 ? 2 : 2 * std::pow(random.uniform(), 2);
    const double error = 0.1 + 0.2 * random.uniform();
    columns["z"].push_back(z);
    columns["mu"].push_back(43.2 + 5 * std::log10(z * (1 + z / 2)) +
                            error * random.normal_pair().sine);
    columns["mu_err"].push_back(error);
  }
  return table_of(columns);
}

void expect_naive_likelihood(const ModelRequest& request, const Data& data) {
  const Setup setup = set_up(request, data);
  const Evaluator evaluator(setup);
  const Columns& columns = data.columns;
  const Point& z = columns.at("z");
  const Point& z_hel = columns.contains("z_hel") ? columns.at("z_hel") : z;
  for (const Point& point : prior_draws(setup.target, Space::natural, 8)) {
    double naive = 0;
    double allowed = 0;  // What 1e-6 mag in every distance could change.
    for (std::size_t i = 0; i < z.size(); ++i) {
      const double miss =
          columns.at("mu")[i] - exact_modulus(universe_at(setup, point), z[i], z_hel[i]);
      const double variance = std::pow(columns.at("mu_err")[i], 2);
      naive += normal_log_density(miss, variance);
      allowed += 1e-6 * std::abs(miss) / variance;
    }
    EXPECT_NEAR(evaluator.log_like(point), naive, allowed) << label_of(setup) << ", " << z.size();
  }
}

TEST(Supernovae, MatchTheNaiveSum) {
  for (const int rows : {1, 3, 60}) {
    expect_naive_likelihood(request_for("lcdm"), survey(rows));
    expect_naive_likelihood(request_for("wcdm"), survey(rows));
    expect_naive_likelihood(request_for("wcdm", {"H0=uniform(60,80)", "M=normal(0,1)"}),
                            survey(rows));
  }
}

TEST(Supernovae, HeliocentricRedshiftsReplaceOnlyTheLeadingFactor) {
  Data data = survey(20);
  for (const double z : data.columns.at("z")) data.columns["z_hel"].push_back(z + 0.01);
  expect_naive_likelihood(request_for("lcdm"), data);
}

// Draws from the prior, and its corners.
std::vector<Point> whole_prior(const Target& target) {
  std::vector<Point> points = prior_draws(target, Space::natural, 60);
  for (int corner = 0; corner < 1 << target.dim(); ++corner) {
    Point& point = points.emplace_back();
    for (int i = 0; i < target.dim(); ++i) {
      const Interval range = natural_range(target.parameters[i].prior, 5);
      point.push_back((corner >> i & 1) != 0 ? range.high : range.low);
    }
  }
  return points;
}

// The likelihood reveals one supernova's modulus if the errors of all others are huge.
void expect_accurate_distances(const ModelRequest& request, const Point& z) {
  constexpr double observed = 200;  // Above any modulus, so that the residual's sign is known.
  constexpr double huge = 1e12;
  const double constant =
      normal_log_density(0, 1) + (z.size() - 1) * normal_log_density(0, huge * huge);
  for (std::size_t probe = 0; probe < z.size(); ++probe) {
    Point errors(z.size(), huge);
    errors[probe] = 1;
    const Setup setup = set_up(
        request, table_of({{"z", z}, {"mu", Point(z.size(), observed)}, {"mu_err", errors}}));
    const Evaluator evaluator(setup);
    for (const Point& point : whole_prior(setup.target)) {
      const Universe universe = universe_at(setup, point);
      const double modulus = observed - std::sqrt(2 * (constant - evaluator.log_like(point)));
      ASSERT_NEAR(modulus, exact_modulus(universe, z[probe], z[probe]), 1e-5)
          << label_of(setup) << " at z = " << z[probe] << ", Om = " << universe.om
          << ", w = " << universe.w;
    }
  }
}

void expect_accurate_by_default(const Point& z) {
  expect_accurate_distances(request_for("lcdm"), z);
  expect_accurate_distances(request_for("wcdm"), z);
}

TEST(SupernovaDistances, HoldForUnsortedAndRepeatedRedshifts) {
  expect_accurate_by_default({0.8, 0.01, 2.3, 0.3, 0.3, 1.4, 0.07});
}

TEST(SupernovaDistances, HoldForSparseRedshifts) { expect_accurate_by_default({0.001, 9}); }

TEST(SupernovaDistances, HoldForASingleRedshift) {
  for (const double z : {0.02, 1.0, 5.0}) expect_accurate_by_default({z});
}

TEST(SupernovaDistances, HoldForTinyRedshifts) {
  expect_accurate_by_default({1e-9, 1e-6});
  expect_accurate_by_default({1e-12, 1.5});
}

TEST(SupernovaDistances, HoldOutToRecombination) {
  expect_accurate_by_default({0.01, 1, 20, 1100});
}

TEST(SupernovaDistances, HoldForWidePriors) {
  const Point z = {0.005, 0.4, 1.1, 2.3};
  expect_accurate_distances(request_for("lcdm", {"Om=uniform(0,3)", "H0=loguniform(1,1000)"}), z);
  expect_accurate_distances(request_for("wcdm", {"Om=uniform(0,1)", "w=uniform(-5,1)"}), z);
  expect_accurate_distances(request_for("wcdm", {"Om=loguniform(1e-5,1)", "w=normal(-1,0.5)"}), z);
}

TEST(SupernovaDistances, AreRefusedWhereTheyCannotHold) {
  EXPECT_THROW(set_up(request_for("wcdm", {"w=uniform(-300,0)"}),
                      table_of({{"z", {1e6}}, {"mu", {80}}, {"mu_err", {1}}})),
               InputError);
}

TEST(SupernovaDistances, CostNoMoreForMoreSupernovae) {
  for (const char* model : {"lcdm", "wcdm"}) {
    EXPECT_EQ(prepare(set_up(request_for(model), survey(20'000))).table.size(),
              prepare(set_up(request_for(model), survey(20))).table.size());
  }
}

}  // namespace
}  // namespace tercet
