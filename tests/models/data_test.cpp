#include <fmt/core.h>

#include "host/io/results/read_draws.hpp"
#include "tests/models/headers.hpp"

namespace tercet {
namespace {

TEST_F(Headers, TablesAndJsonGiveTheSameData) {
  write_model("model.hpp", R"(Indices site = m.categories("site");
auto level = m.parameters("level", site, Normal(0, 1));
auto slope = m.parameters("slope", 2, Normal(0, 1));
m.observe(m.column("y"), Normal(level[site] + m.matrix("x") * slope, 1));)");
  write("a.csv", "y,site,x1,x2\n1,\"north, high\",0,1\n2,coast,1,0\n4,coast,2,2\n");
  write("b.txt",
        "Survey\n\nX_2;Flux (mJy);site;X_1;flag\r\n1;1,0;north, "
        "high;0;0\r\n0;2,0;coast;1;0\r\n9;n/a;coast;9;1\r\n2;4,0;coast;2;0\r\n");
  write(
      "c.json",
      R"({"y": [1, 2, 4], "site": ["north, high", "coast", "coast"], "x": [[0, 1], [1, 0], [2, 2]], "unused": null})");
  const auto first = summary("model.hpp --data a.csv --out fit --pointwise");
  EXPECT_EQ(summary("model.hpp --data b.txt --columns y=flux --where flag==0")["parameters"],
            first["parameters"]);
  EXPECT_EQ(summary("model.hpp --data c.json")["parameters"], first["parameters"]);

  const DrawTable draws = read_draws(folder / "fit/draws.csv");
  EXPECT_EQ(draws.names, (std::vector<std::string>{"level[coast]", "level[north, high]", "slope[1]",
                                                   "slope[2]"}));
  const DrawTable pointwise = read_draws(folder / "fit/log_likelihood.csv");
  ASSERT_EQ(pointwise.values.size(), 3U);
  for (const std::size_t k : {0, 777}) {
    const double miss = 1 - draws.values[1][k] - draws.values[3][k];
    EXPECT_NEAR(pointwise.values[0][k], -0.5 * miss * miss - 0.918938533204673, 1e-12);
  }

  const auto fixed =
      summary("model.hpp --data a.csv --prior slope=0 --prior 'level[coast]=normal(0,2)'");
  EXPECT_EQ(fixed["parameters"].size(), 2U);
  expect_mean(fixed, "level[coast]", 6 / 2.25);

  write("ragged.json", R"({"y": [1, 2], "site": [1, 2], "x": [[0, 1], [1]]})");
  write("null.json", R"({"y": [1, null], "site": [1, 2], "x": [[0, 1], [1, 1]]})");
  write("short.json", R"({"y": [1], "site": [1, 2], "x": [[0, 1], [1, 1]]})");
  write("twice.json", R"({"y": [1], "y": [2]})");
  write("cut.json", "{\"y\": [1,\n2");
  for (const auto& [arguments, message] : {std::pair("ragged.json", "row 2 of x"),
                                           {"null.json", "item 2 of y"},
                                           {"short.json", "differ in size"},
                                           {"twice.json", "twice"},
                                           {"cut.json", "line 2"},
                                           {"b.txt", "--columns y="},
                                           {"a.csv --columns z=1", "reads no 'z'"},
                                           {"c.json --where 'y>0'", "--where"}}) {
    const Outcome outcome = tercet(std::string("run model.hpp --data ") + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(contains(outcome.err, message));
  }
}

// The model has the name of a distribution that it uses.
TEST_F(Headers, MissingValuesAreImputedFromTablesAndJson) {
  write("model.hpp", R"(#include <tercet/model.hpp>
TERCET_MODEL(Weibull, m) {
  Real rate = m.parameter("rate", Gamma(2, 1));
  auto wait = m.impute("wait", Exponential(rate * m.column("speed")));
  m.observe(m.column("age"), right_censored(Weibull(1, 1 / rate), m.column("alive")));
  m.derived("total", sum(wait));
})");
  const auto table = [&](const std::string& name, const std::string& gap, const std::string& flag) {
    write(name, fmt::format("wait,speed,age,alive\n1,1,1,0\n{},2,2,{}\n0.5,2,1,0\n", gap, flag));
  };
  const auto json = [&](const std::string& name, const std::string& gap) {
    write(name, R"({"speed": [1, 2, 2], "age": [1, 2, 1], "alive": [0, 1, 0], "wait": [1, )" + gap +
                    ", 0.5]}");
  };
  table("empty.csv", "", "1");
  table("na.csv", "NA", "1");
  table("coded.csv", "-999", "1");
  json("null.json", "null");
  json("nan.json", "NaN");
  const auto first = summary("model.hpp --data empty.csv --out fit --pointwise");
  // The rate is Gamma(6, 7).
  expect_mean(first, "rate", 6.0 / 7);
  expect_mean(first, "wait[2]", 0.7);
  expect_mean(first, "total", 2.2);
  EXPECT_NEAR(first["log_z"], std::log(2 * 120 / std::pow(7, 6)),
              4 * first["log_z_err"].get<double>());
  EXPECT_EQ(read_draws(folder / "fit/log_likelihood.csv").values.size(), 5U);
  for (const std::string data : {"na.csv", "coded.csv --missing=-999", "null.json", "nan.json"})
    EXPECT_EQ(summary("model.hpp --data " + data)["parameters"], first["parameters"]) << data;

  table("typo.csv", "1..2", "1");
  table("gap.csv", "1", "");
  table("flag.csv", "", "2");
  for (const auto& [data, message] : {std::pair("typo.csv", "not a number"),
                                      {"gap.csv", "m.impute()"},
                                      {"flag.csv", "neither 0 nor 1"}}) {
    const Outcome outcome = tercet(std::string("run model.hpp --data ") + data);
    EXPECT_EQ(outcome.status, 2) << data;
    EXPECT_TRUE(contains(outcome.err, message));
  }
}

TEST_F(Headers, JsonAsCmdStanPyWritesIt) {
  write_model("model.hpp", R"(Indices site = m.categories("site");
auto level = m.parameters("level", site, Normal(0, 1));
m.observe(minimum(m.column("y"), m.column("upper")), Normal(level[site], 1));)");
  const std::string rest =
      R"("y": [4, 6], "site": [9007199254740992, 9007199254740993], "NaN": NaN})";
  for (const std::string infinity : {"Infinity", "\"+inf\"", "\"Inf\""}) {
    write("a.json", fmt::format(R"({{"upper": [2, {}], "lower": -Infinity, {})", infinity, rest));
    const auto result = summary("model.hpp --data a.json");
    expect_mean(result, "level[9007199254740992]", 1);
    expect_mean(result, "level[9007199254740993]", 3);
  }
  write("a.json", "{\"upper\": [2, NaN], " + rest);
  EXPECT_TRUE(contains(tercet("run model.hpp --data a.json").err, "item 2 of upper"));
}

}  // namespace
}  // namespace tercet
