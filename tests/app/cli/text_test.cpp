#include "host/app/cli/text.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "host/base/input_error.hpp"
#include "host/base/prior_text.hpp"

namespace tercet {
namespace {

TEST(Text, NumbersKeepTheDigitsThatTheirErrorsJustify) {
  EXPECT_EQ(log_with_error(1e9 - 5.99146, 0.003), "999999994.0085 ± 0.0030");
  EXPECT_EQ(log_with_error(-1e9 - 5.99146, 0.003), "-1000000005.9915 ± 0.0030");
  EXPECT_EQ(to_scale(2460000.123456, 1e-5, 2), "2460000.123456");
  EXPECT_EQ(to_scale(0.7, 1e-9, 2), "0.7000000000");
  EXPECT_EQ(to_scale(3.14159e-12, 1e-13), "3.142e-12");
  EXPECT_EQ(abbreviated(999'700), "1.00M");
  EXPECT_EQ(odds(-1), "1 to 2.7");
}

TEST(Text, ControlCharactersDoNotReachTheTerminal) { EXPECT_EQ(printable("a\033[2J\n"), "a?[2J?"); }

TEST(PriorText, PrintedPriorsParseBack) {
  const Parameter parameter = {"x", uniform(0, 1)};
  for (const char* text :
       {"70", "uniform(-1, 2.5)", "loguniform(0.001, 10)", "periodic(0, 360)", "normal(0.3, 0.02)",
        "truncnormal(0, 1, 30, inf)", "lognormal(-1, 2)", "flat"}) {
    EXPECT_EQ(format_prior(parse_prior(text, parameter)), text);
  }
  EXPECT_EQ(format_prior(parse_prior(" HalfNormal( +2 ) ", parameter)),
            "truncnormal(0, 2, 0, inf)");
}

TEST(PriorText, DamageIsRefusedOrReadsAsWhatIsPrinted) {
  const Parameter parameter = {"x", uniform(0, 1)};
  const std::array texts = {"-7.5",           "uniform(-1,2.5)",      "loguniform(1e-3,10)",
                            "normal(0.3,2)",  "truncnormal(0,1,3,9)", "studentt(3,0,1)",
                            "exponential(2)", "gamma(2,0.5)",         "beta(2,3)"};
  const std::array edits = {"", "(", ")", ",", "-", ".", " ", "0", "9", "e9", "e-9", "inf", "nan"};
  std::mt19937_64 engine(1);
  int read = 0;
  for (int trial = 0; trial < 10000; ++trial) {
    std::string text = texts[engine() % texts.size()];
    const std::size_t place = engine() % text.size();
    const std::size_t length = engine() % 2;
    text.replace(place, length, edits[engine() % edits.size()]);
    std::string printed;
    try {
      printed = format_prior(parse_prior(text, parameter));
    } catch (const InputError&) {
      continue;
    }
    ++read;
    ASSERT_EQ(format_prior(parse_prior(printed, parameter)), printed) << text;
  }
  EXPECT_GT(read, 500);
}

TEST(PriorText, ANormalIsCutAtTheDomain) {
  const Parameter fraction = {"x", uniform(0, 1), {0, 1}};
  EXPECT_EQ(format_prior(parse_prior("normal(0.3,0.1)", fraction)), "truncnormal(0.3, 0.1, 0, 1)");
  EXPECT_EQ(format_prior(parse_prior("normal(0.3,0.001)", fraction)), "normal(0.3, 0.001)");
}

}  // namespace
}  // namespace tercet
