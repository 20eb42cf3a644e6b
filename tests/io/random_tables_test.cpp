// Seeded properties: any dialect reads back exactly, and damage causes nothing but InputError.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "host/io/results/read_draws.hpp"
#include "problems/supernovae/read_covariance.hpp"
#include "tests/io/support.hpp"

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
      add_row(
          [&](const std::string& name) { return respell(fresh_cell(name, truth), decimal_comma); });
      if (below(5) == 0) text += pick({"", "  ", "# 1 2 3"}) + line_end;
    }
    return text;
  }

  // The same in a format that declares its layout.
  std::string random_declared_table(Columns& truth) {
    std::vector<std::string> names{"t", "y", "y_err", "note"};
    std::shuffle(names.begin(), names.end(), engine_);
    const std::size_t width = 26 + below(4);
    const auto line = [&](const std::string& start, char after, const auto& cell_of) {
      std::string text = start;
      for (const std::string& name : names)
        text += fmt::format("{:>{}}{}", cell_of(name), width, after);
      return text + '\n';
    };
    const std::string rule = std::string(80, '-') + '\n';
    std::string described = "Byte-by-byte Description of file: t.txt\n" + rule;
    for (std::size_t k = 0; k < names.size(); ++k) {
      described += fmt::format("{:4}-{:4} E{} --- {} Text\n", k * (width + 1) + 1,
                               k * (width + 1) + width, width, names[k]);
    }
    // The header, and the start of each row.
    const std::pair<std::string, std::string> formats[] = {
        {"# %ECSV 1.0\n# ---\n# meta: t y y_err x\n" + line("", ' ', std::identity()), ""},
        {"\\fixlen = T\n" + line("|", '|', std::identity()), " "},
        {"SURVEY: DES\n" + line("VARLIST: ", ' ', std::identity()), "OBS: "},
        {described + rule, ""}};
    auto [text, start] = formats[below(std::size(formats))];
    for (std::size_t rows = 1 + below(8); rows > 0; --rows)
      text += line(start, ' ', [&](const std::string& name) { return fresh_cell(name, truth); });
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
  std::string fresh_cell(const std::string& name, Columns& truth) {
    if (name == "note") return pick({"ok", "1993ah", "\\nodata", "7"});
    const double size = std::exp(std::uniform_real_distribution(-30.0, 30.0)(engine_));
    return fmt::format("{}", truth[name].emplace_back(name == "y" && below(2) == 0 ? -size : size));
  }

  std::string respell(std::string text, bool decimal_comma) {
    if (decimal_comma) std::ranges::replace(text, '.', ',');
    std::ranges::replace(text, 'e', "eED"[below(3)]);
    return text[0] == '-' ? pick({"-", "\u2212"}) + text.substr(1) : pick({"", "+"}) + text;
  }

  std::mt19937_64 engine_{1};
};

TEST_F(RandomTables, ReadBackExactly) {
  for (int i = 0; i < 6000 && !HasFailure(); ++i) {
    Columns truth;
    const std::string text = i < 3000 ? random_table(truth) : random_declared_table(truth);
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
    for (const std::string& table : {random_table(truth), random_declared_table(truth)})
      attempt(table, [](auto& text) { parse_columns(text, "random", series_roles, ""); });
    attempt("chain,draw,\"b[1,2]\"\n1,1,0.5\n2,1,0.7\n",
            [](auto& text) { parse_draws(text, "random"); });
    attempt("2\n1 0.5\n0.5 1\n", [&](auto& text) { parse_covariance(text, "random", 2, kept); });
  }
}

}  // namespace
}  // namespace tercet
