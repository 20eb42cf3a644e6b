// What the first pass over a model says of a method's bad arguments.
#include "tercet/numerics.hpp"
#include "tests/models/numerics/modes.hpp"

namespace tercet::model {
namespace {

template <class Call>
void expect_mistake(const std::string& words, const Call& call) {
  try {
    call();
    ADD_FAILURE() << "nothing was said of: " << words;
  } catch (const Mistake& mistake) {
    EXPECT_NE(std::string(mistake.what).find(words), std::string::npos) << mistake.what;
  }
}

TEST(Mistakes, AreNamed) {
  Storage<Number<double, Untracked>> m;
  const double numbers[] = {1, 2, 2, 1, 0.9, 0.3, 0.1, 0.7};
  const Column two = {numbers, 2};
  const Column four = {numbers, 4};
  const Matrix by_columns = {numbers + 4, 2, 2};
  const auto half = [](auto... /*anything*/) { return 0.5; };
  const auto still = [](auto... /*anything*/) {};
  expect_mistake("not positive definite", [&] { cholesky(m, Matrix{numbers, 2, 2}); });
  expect_mistake("symmetric", [&] { cholesky(m, by_columns); });
  expect_mistake("square", [&] { cholesky(m, Matrix{numbers, 2, 3}); });
  expect_mistake("differ in size", [&] { solve_lower(m, cholesky(m, 1, half), two); });
  expect_mistake("one residual", [&] { gp_log_density(m, Matern32(1, 1), four, two, 1); });
  expect_mistake("one noise", [&] { gp_cholesky(m, Matern32(1, 1), four, two); });
  expect_mistake("over j", [&] { hmm_log_density(m, 2, 1, 0.5, by_columns, half); });
  expect_mistake("initial chances must", [&] { hmm_log_density(m, 2, 1, two, half, half); });
  expect_mistake("must rise", [&] { solve_ode(m, still, vector_of(1.0), 0, four); });
  expect_mistake("must rise", [&] { solve_ode(m, still, vector_of(1.0), 1.5, two); });
  expect_mistake("n starting values", [&] { solve_ode<3>(m, still, two, 0, two); });
  expect_mistake("Tolerance", [&] { solve_ode<2>(m, still, two, 0, two, Tolerance{-1}); });
  expect_mistake("Tolerance", [&] { integrate(m, half, 0, 1, Tolerance{0, 0}); });
  expect_mistake("must rise", [&] { cubic_spline(m, four, four); });
  expect_mistake("two knots", [&] { interpolate(m, Column{numbers, 1}, Column{numbers, 1}); });
  expect_mistake("outside the range", [&] { antiderivative(m, half, 0, 1, 4)(1.1); });
}

}  // namespace
}  // namespace tercet::model
