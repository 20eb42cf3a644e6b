#include <future>

#include "tests/models/headers.hpp"

namespace tercet {
namespace {

const std::string shifted = R"(Real x = m.parameter("x", Normal(0, 1));
m.observe(datum, Normal(x, 1));)";

TEST_F(Headers, TheCacheFollowsTheHeaderAndItsIncludes) {
  write("my $constants.hpp", "constexpr double datum = 2;\n");
  write_model("a model; really.hpp", shifted, "#include \"my $constants.hpp\"\n");
  const std::string run = "'a model; really.hpp'";
  const auto first = summary(run);
  expect_mean(first, "x", 1);
  EXPECT_GT(first["seconds"]["compile"], 0);
  const auto second = summary(run);
  EXPECT_EQ(second["seconds"]["compile"], 0);
  EXPECT_EQ(second["parameters"], first["parameters"]);
  write("my $constants.hpp", "constexpr double datum = 4;\n");
  expect_mean(summary(run), "x", 2);
}

TEST_F(Headers, TwoProcessesMayCompileAtOnce) {
  write_model("model.hpp", shifted, "constexpr double datum = 2;\n");
  const auto start = [&](const std::string& out) {
    const std::string command = "cd '" + folder.string() +
                                "' && '" TERCET_PROGRAM "' run model.hpp --seed 1 --json >" + out;
    return std::async(std::launch::async, [command] { return std::system(command.c_str()); });
  };
  auto one = start("one");
  auto two = start("two");
  ASSERT_EQ(one.get(), 0);
  ASSERT_EQ(two.get(), 0);
  EXPECT_EQ(nlohmann::json::parse(read("one"))["parameters"],
            nlohmann::json::parse(read("two"))["parameters"]);
  for (const auto& entry : std::filesystem::directory_iterator(folder / "cache"))
    EXPECT_NE(entry.path().extension(), ".partial");
}

TEST_F(Headers, AMistakeShowsTheUsersOwnLineFirst) {
  const std::string x = "Real x = m.parameter(\"x\", Normal(0, 1));\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {x + "m.observe(1, Normal(typo, 1));", "model.hpp:4: error: "},
      {x + "m.parameter(\"k\", censored(Normal(0, 1), 0, 1));", "model.hpp:4: error: "},
      {x + "m.add(m.parameters(\"v\", 2, Flat())[2]);", "model.hpp:4: an index is out of range"},
      {x + "m.parameter(\"x\", Flat());", "model.hpp declares x twice"},
      {"m.parameter(\"s\", Normal(0, -1));", "model.hpp: the prior of s is not valid"},
      {x + "double lost = x;\nm.parameter(\"y\", Normal(lost, 1));",
       "model.hpp: what the model declares changes"},
      {x + "auto total = 0;\ntotal += x;", "model.hpp:5: error: "},
      {x + "auto s = m.array(2);\nauto copy = s;", "model.hpp:5: error: "},
      {x + "m.ordered(\"v\", 2, Normal(m.array(2), 1));", "model.hpp:4: error: "},
      {x + "m.parameters(\"v\", 2, Normal(m.array(3), 1));", "model.hpp: a vector of parameters"},
      {x + "m.observe(m.array(3), [&](int) { m.add(x); return Normal(x, 1); });",
       "model.hpp: a function given to observe() or"},
      {x + "double last = 0;\nm.observe(m.array(3), [&](int i) { last += i; return Normal(x, 1 + "
           "last); });",
       "model.hpp: a function given to observe() changes"},
      {x + "Real all = 0;\nm.observe(m.array(3), [&](int) { all += x; return Normal(x, 1); "
           "});\nm.derived(\"all\", all);",
       "model.hpp: a function given to observe() changes"},
      {"m.add(m.number(\"n\"));", "the model wants the data 'n'"}};
  for (const auto& [body, start] : cases) {
    write_model("model.hpp", body);
    const Outcome outcome = tercet("run model.hpp");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(outcome.err.starts_with("tercet: " + start)) << outcome.err;
  }
  write("empty.hpp", "int x;\n");
  EXPECT_TRUE(contains(tercet("run empty.hpp").err, "TERCET_MODEL"));
}

TEST_F(Headers, ABranchRunsOnePointAtATime) {
  write_model("model.hpp", R"(Real x = m.parameter("x", Uniform(-20, 40));
if (x > 0) m.add(-x / 2); else m.add(x);)");
  const auto json = summary("model.hpp --sampler nuts");
  expect_mean(json, "x", 1);
  EXPECT_TRUE(contains(json["notes"].dump(), "model.hpp:4 does not work in SIMD lanes"));
}

TEST_F(Headers, EachBranchKeepsItsOwnDataAndNormaliser) {
  write_model("model.hpp", R"(Real a = m.parameter("a", Uniform(0, 1));
if (a < 0.9) m.observe(m.column("z"), Normal(0, m.column("s"))); else m.observe(m.column("z"), Normal(0, 2 * m.column("s")));)");
  write("data.csv", "z,s\n0,1\n");
  expect_mean(summary("model.hpp --data data.csv"), "a", (0.9 * 0.45 + 0.05 * 0.95) / 0.95);
}

TEST_F(Headers, AnOutsideLibraryRunsWithoutDerivatives) {
  write("outside.cpp", "double misfit(double x) { return (x - 2) * (x - 2); }\n");
  write_model("model.hpp", R"(m.add(-0.5 * misfit(m.parameter("x", Normal(0, 1))));)",
              "double misfit(double x);\n");
  EXPECT_TRUE(contains(tercet("run model.hpp").err, "misfit"));
  for (const std::string sampler : {"nuts", "auto"}) {
    const auto json = summary("model.hpp --compile-flags=outside.cpp --sampler " + sampler);
    expect_mean(json, "x", 1);
    EXPECT_TRUE(contains(json["notes"].dump(), "finite differences"));
  }
  write("outside.cpp", "double misfit(double x) { return (x - 4) * (x - 4); }\n");
  expect_mean(summary("model.hpp --compile-flags=outside.cpp"), "x", 2);
}

TEST_F(Headers, AHandWrittenGradientIsChecked) {
  write_model("model.hpp", R"(Real x = m.parameter("x", Normal(0, 1));
m.add(m.with_slopes(-0.5 * square(plain(x) - 2), m.number("k") * (2 - plain(x)), x));)");
  write("right.json", R"({"k": 1})");
  write("wrong.json", R"({"k": 1.01})");
  expect_mean(summary("model.hpp --data right.json --sampler nuts"), "x", 1);
  const Outcome outcome = tercet("run model.hpp --data wrong.json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.err, "gradient by x is wrong"));
}

}  // namespace
}  // namespace tercet
