// What the declaring pass learns of a model's work.
#include <gtest/gtest.h>

#include "host/app/run/set_up.hpp"
#include "host/models/header/declaration.hpp"
#include "host/models/header/scalar_program.hpp"
#include "host/models/setup.hpp"
#include "problems/built_in_model.hpp"
#include "tercet/model.hpp"

namespace tercet {
namespace {

template <class Model>
Declaration declared_on(int rows, int columns = 1) {
  const std::map<std::string, DataArray> arrays = {
      {"y", {std::vector<double>(rows, 1)}},
      {"X", {std::vector<double>(i64{rows} * columns, 0.01), 2, columns}}};
  return declare_model(scalar_program<Model>(), *data_in_memory(arrays), "the model");
}

TERCET_MODEL(Plain, m) { m.add(m.parameter("a", Normal(0, 1)) * m.column("y")); }
TERCET_MODEL(WithExp, m) { m.add(exp(plain(m.parameter("a", Normal(0, 1))) * m.column("y"))); }

TERCET_MODEL(Recursion, m) {
  const Column y = m.column("y");
  const Real a = m.parameter("a", Normal(0, 1));
  for (int i = 0; i < y.size(); ++i) m.add(a * y[i]);
}

TEST(Operations, GrowWithTheRowsAndWithCostlyFunctions) {
  const double per_row = declared_on<Plain>(1).row_operations;
  EXPECT_GE(per_row, 2);
  EXPECT_LE(per_row, 10);
  EXPECT_EQ(declared_on<Plain>(1000).row_operations, 1000 * per_row);
  EXPECT_NEAR(declared_on<WithExp>(1).row_operations, per_row + cost::exponential, 3);
}

TEST(Operations, OfAPlainLoopCannotBeShared) {
  const Declaration loop = declared_on<Recursion>(1000);
  EXPECT_EQ(loop.row_operations, 0);
  EXPECT_NEAR(loop.operations, declared_on<Plain>(1000).operations, 10);
}

TEST(Operations, OfBuiltInModelsIncludeTheirOwnArithmetic) {
  const auto sinusoid = set_up({"sinusoid"});
  EXPECT_GT(sinusoid.target.operations, cost::wave * sinusoid.rows);
  EXPECT_GT(set_up({"wcdm"}).target.operations, set_up({"lcdm"}).target.operations + 100);
}

enum class Use { once, by_hand, twice, stored, reversed, partly };

template <Use use>
struct Regression {
  template <class Context>
  static void define(Context& m) {
    const Matrix x = m.matrix("X");
    const Column y = m.column("y");
    const auto level = m.parameter("level", Normal(0, 1));
    const auto beta = m.parameters("beta", x.columns(), Normal(0, 1));
    const auto mean = x * beta;
    if (use == Use::once) m.observe(y, Normal(level + mean, 1));
    if (use == Use::by_hand) m.observe(y, [&](int i) { return Normal(dot(x.row(i), beta), 1); });
    if (use == Use::twice) m.observe(y, Normal(mean * mean, 1));
    if (use == Use::stored) m.observe(y, Normal(m.store(mean), 1));
    if (use == Use::reversed)
      m.observe(y, [&](int i) { return Normal(mean[y.size() - 1 - i], 1); });
    if (use == Use::partly) m.observe(y, [&](int i) { return Normal(i < 9 ? mean[i] : level, 1); });
  }
};

TEST(Products, AreFoundWhereEachRowReadsItsOwnEntryOnce) {
  const Declaration declared = declared_on<Regression<Use::once>>(2000, 10);
  ASSERT_EQ(declared.products.size(), 1U);
  EXPECT_EQ(declared.products[0].first_latent, 1);
  EXPECT_EQ(declared.table[declared.products[0].offset], 0.01);
  EXPECT_GT(declared.row_operations, 4 * 2000 * 10);
  EXPECT_EQ(declared_on<Regression<Use::by_hand>>(2000, 10).products.size(), 1U);
}

TEST(Products, AreLeftToTheModelOtherwise) {
  EXPECT_TRUE(declared_on<Regression<Use::once>>(200, 10).products.empty());
  EXPECT_TRUE(declared_on<Regression<Use::once>>(20000, 2).products.empty());
  EXPECT_TRUE(declared_on<Regression<Use::twice>>(2000, 10).products.empty());
  EXPECT_TRUE(declared_on<Regression<Use::stored>>(2000, 10).products.empty());
  EXPECT_TRUE(declared_on<Regression<Use::reversed>>(2000, 10).products.empty());
  EXPECT_TRUE(declared_on<Regression<Use::partly>>(2000, 10).products.empty());
}

}  // namespace
}  // namespace tercet
