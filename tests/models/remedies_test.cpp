#include "host/models/header/remedies.hpp"

#include <fmt/core.h>

#include <sstream>

#include "tests/models/headers.hpp"

namespace tercet {
namespace {

// One compile shows them all, since each is a model of its own on a line of its own.
TEST_F(Headers, TheCompilersOwnErrorsGetTheirRemedies) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"m.add(v[y]);", "m.indices"},
      {"m.add(v[x]);", "pick(v, k)"},
      {"m.add(std::exp(v));", "Leave out std::"},
      {"m.add(std::max(x, 0.0));", "maximum(a, b)"},
      {"m.add(min(x, 0));", "minimum(a, b)"},
      {"m.add(x ^ 2);", "pow(x, p)"},
      {"m.add(y ^ 2);", "pow(x, p)"},
      {"m.add(x % 2);", "remainder"},
      {"m.add(x > 0 ? x : 0.0);", "select("},
      {"m.add(select(y > 0, x, 1));", "single numbers"},
      {"y ~ Normal(x, 1);", "m.observe(y, Normal"},
      {"target += x;", "m.add(term)"},
      {"m.add(normal_lpdf(y, x, 1));", "log_density("},
      {"m.observe(y, normal(x, 1));", "capital"},
      {"m.observe(y, Normal(x));", "number and order"},
      {"m.observe(Normal(x, 1), y);", "m.observe(data, distribution)"},
      {"m.observe(y, [](int) { return Normal(x, 1); });", "[&]"},
      {"m.add(Normal(x, 1));", "For a distribution"},
      {"m.sample(\"a\", Normal(0, 1));", "Declare with m.parameter()"},
      {"m.parameter(\"a\", 0, 1);", "such as Uniform(0, 1)"},
      {"m.parameters(\"a\", Normal(0, 1));", "n, prior"},
      {"const char* name = y[0] > 0 ? \"a\" : \"b\"; m.column(name);", "string literal"},
      {"m.indices(\"g\");", "from 1 or from 0"},
      {"m.add(x * m.indices(\"g\", 1));", "m.column()"},
      {"Real mean = x * y;", "Declare it with auto"},
      {"auto total = 0; total += x;", "Real total = 0"},
      {"y[0] = 1;", "m.array(n)"},
      {"auto w = v * 2; w = w + 1;", "new name"},
      {"auto a = m.array(2); auto b = a;", "cannot be copied"},
      {"for (auto a : y) m.add(a);", "Loop by index"},
      {"m.add(y(0));", "v[i]"},
      {"m.add(v.sum());", "sum(v)"},
      {"m.add(m.matrix(\"X\")[0]);", "X.row(i)"},
      {"m.add(v * m.matrix(\"X\"));", "X * v"},
      {"m.add(sigmoid(x));", "inv_logit"},
      {"Column censored = y; m.observe(y, censored(Normal(x, 1), 0, 1));", "Rename"},
      {"m.observe(y, Categorical(0.2, 0.8));", "vector_of"},
      {"m.add(log_density(Dirichlet(1), v));", "log_density(m, "},
      {"return x;", "returns nothing"}};
  std::string source = R"(#include <algorithm>
#include <host/models/header/scalar_program.hpp>
#include <tercet/model.hpp>
#define START Real x = m.parameter("x", Flat()); auto v = m.parameters("v", 2, Flat()); Column y = m.column("y");
#line 1
)";
  for (std::size_t k = 0; k < cases.size(); ++k) {
    source += fmt::format(
        "TERCET_MODEL(M{0}, m) {{ START {1} }} template void M{0}::define(Context<Declaring>&);\n",
        k, cases[k].first);
  }
  write("all.cpp", source);
  const std::string command = fmt::format(
      "cd '{}' && LC_ALL=C ${{CXX:-c++}} -std=c++20 -fsyntax-only -w -I'{}' all.cpp 2>log",
      folder.string(), TERCET_SOURCE_DIR);
  ASSERT_NE(std::system(command.c_str()), 0);
  std::map<int, std::string> first_errors;
  std::istringstream log(read("log"));
  for (std::string line; std::getline(log, line);) {
    if (line.starts_with("all.cpp:") && line.find(" error: ") != line.npos)
      first_errors.emplace(std::stoi(line.substr(line.find(':') + 1)), line);
  }
  const bool is_cut_short = read("log").find("too many errors") != std::string::npos;  // By Clang.
  ASSERT_GE(first_errors.size(), is_cut_short ? 12 : cases.size()) << read("log");
  for (const auto& [line, error] : first_errors) {
    const auto& [body, remedy] = cases.at(line - 1);
    EXPECT_TRUE(contains(remedy_for(fmt::format("{}\n{}", error, body)), remedy)) << error;
  }
}

TEST_F(Headers, ARemedyFollowsTheUsersLine) {
  write_model("model.hpp", R"(auto level = m.parameters("level", 2, Normal(0, 1));
m.observe(m.column("y"), Normal(level[m.column("group")], 1));)");
  EXPECT_TRUE(contains(tercet("run model.hpp").err,
                       "level[m.column(\"group\")], 1));\nTo index by a column of the data, read "
                       "it with m.indices"));
}

}  // namespace
}  // namespace tercet
