// Seeded properties: any dialect reads back exactly, and damage causes nothing but InputError.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <random>

#include "host/table/read_covariance.hpp"
#include "host/table/read_draws.hpp"
#include "tests/table/support.hpp"

namespace tercet {
namespace {

class RandomTables : public testing::Test {
 protected:
  std::size_t below(std::size_t n) { return engine_() % n; }
  std::string pick(const std::vector<std::string>& options) {
    return options[below(options.size())];
  }

  // Writes fresh values, which it also puts in `truth`, in a random dialect.
  std::string random_table(Columns& truth) {
    const std::string delimiter = pick({",", ", ", ";", "\t", " ", "   "});
    const std::string line_end = pick({"\n", "\r\n", "\r"});
    const std::string quote = pick({"", "", "\""});
    const bool decimal_comma = (delimiter[0] != ',' || !quote.empty()) && below(2) == 0;
    std::vector<std::string> names{"t", "y", "y_err"};
    std::string text =
        pick({"", "\uFEFF"}) + pick({"", "# a comment, 1", "Survey results"}) + line_end;
    const auto add_row = [&](const auto& cell_of) {
      for (const std::string& name : names) {
        text.append(quote).append(cell_of(name)).append(quote);
        text += name == names.back() ? line_end : delimiter;
      }
    };
    if (below(3) > 0) {
      if (below(2) == 0) names.emplace_back("note");
      std::shuffle(names.begin(), names.end(), engine_);
      text += pick({"", "", "# "});
      add_row([](const std::string& name) { return name; });
    }
    for (std::size_t rows = 1 + below(8); rows > 0; --rows) {
      add_row([&](const std::string& name) {
        if (name == "note") return pick({"ok", "1993ah", "\\nodata", "7"});
        const double size = std::exp(std::uniform_real_distribution(-30.0, 30.0)(engine_));
        truth[name].push_back(name == "y" && below(2) == 0 ? -size : size);
        return spell(truth[name].back(), decimal_comma);
      });
      if (below(5) == 0) text += pick({"", "  ", "# 1 2 3"}) + line_end;
    }
    return text;
  }

  void damage(std::string& text) {
    for (std::size_t edits = 1 + below(4); edits > 0; --edits) {
      text.replace(
          below(text.size() + 1), below(3),
          pick({"", "\"", ",", ";", "\t", " ", "\n", "#", "[", ")", "-", "e", "\xe2", "x:"}));
    }
  }

 private:
  std::string spell(double value, bool decimal_comma) {
    std::array<char, 32> buffer{};
    std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
    if (decimal_comma) std::ranges::replace(text, '.', ',');
    std::ranges::replace(text, 'e', "eED"[below(3)]);
    return value < 0 ? pick({"-", "\u2212"}) + text.substr(1) : pick({"", "+"}) + text;
  }

  std::mt19937_64 engine_{1};
};

TEST_F(RandomTables, ReadBackExactly) {
  for (int i = 0; i < 3000 && !HasFailure(); ++i) {
    Columns truth;
    const std::string text = random_table(truth);
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(EXPECT_EQ(parse_columns(text, "random", series_roles, ""), truth));
  }
}

TEST_F(RandomTables, DamageIsReadOrRefused) {
  const auto attempt = [&](std::string text, const auto& read) {
    damage(text);
    try {
      read(text);
    } catch (const InputError& error) {
      EXPECT_NE(std::string(error.what()).find("random"), std::string::npos) << error.what();
    }
  };
  const std::array<std::size_t, 2> kept{0, 1};
  for (int i = 0; i < 3000; ++i) {
    Columns truth;
    attempt(random_table(truth),
            [](auto& text) { parse_columns(text, "random", series_roles, ""); });
    attempt("chain,draw,\"b[1,2]\"\n1,1,0.5\n2,1,0.7\n",
            [](auto& text) { parse_draws(text, "random"); });
    attempt("2\n1 0.5\n0.5 1\n", [&](auto& text) { parse_covariance(text, "random", 2, kept); });
  }
}

}  // namespace
}  // namespace tercet
