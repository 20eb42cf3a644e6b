#include "host/io/results/read_draws.hpp"
#include "tests/io/support.hpp"

namespace tercet {
namespace {

using Names = std::vector<std::string>;

DrawTable draws_from(const std::string& text) { return parse_draws(text, "draws.csv"); }

TEST(Draws, OrdersByChainThenDraw) {
  const DrawTable draws = draws_from("x,Draw,CHAIN\n4,10,10\n1,9,9\n3,9,10\n2,10,9\n");
  EXPECT_EQ(draws.chains, 2);
  EXPECT_EQ(draws.names, Names{"x"});
  EXPECT_EQ(draws.values[0], (Values{1, 2, 3, 4}));
  EXPECT_EQ(draws_from("chain,draw,x\n9007199254740992,0,2\n9007199254740993,0,1\n").chains, 2);
  EXPECT_EQ(draws_from("chain,draw,x\nwarm,0,2\ncold,0,1\n").values[0], (Values{1, 2}));
}

TEST(Draws, KeepsParametersAndSkipsBookkeeping) {
  EXPECT_EQ(draws_from(",chain,draw,lp__,energy__,\"S[1,2]\",draw[1]\n0,0,0,1,nan,2,3\n").names,
            (Names{"lp__", "S[1,2]", "draw[1]"}));
  EXPECT_EQ(draws_from("chain,draw,S[1,2],b\n0,0,1,2\n").names, (Names{"S[1,2]", "b"}));
  EXPECT_EQ(draws_from("a,.chain,.iteration,.draw\n5,1,1,1\n").names, Names{"a"});
  EXPECT_EQ(draws_from("chain,draw,0,1\n0,0,5,6\n").names, (Names{"0", "1"}));
}

TEST(Draws, Refuses) {
  const auto expect_refused = [](const std::string& text, const std::string& part) {
    expect_refusal([&] { draws_from(text); }, part);
  };
  const std::string top = "chain,draw,x\n1,1,5\n";
  expect_refused(top + "1,2,5\n2,1,5\n", "chain '1' has 2 draws but chain '2' has 1");
  expect_refused(top + "1,1,6\n", "lines 2 and 3: chain '1' has draw 1 twice");
  expect_refused(top + "1,2,inf\n", "line 3, column 3 ('x')");
  expect_refused(top + ",2,5\n", "line 3, column 1 ('chain')");
  expect_refused("chain,draw,x,x\n1,1,5,6\n", "both named 'x'");
  expect_refused("chain,draw,,x\n1,1,5,6\n", "values but no name");
  expect_refused("chain,draw,x,note\n1,1,5,ok\n", "remove the column");
  expect_refused("chain,draw,\x1b\n1,1,5\n", "control character");
  expect_refused("chain,draw,energy__\n1,1,5\n", "no parameter column");
  expect_refused("draw,x\n1,5\n", "one column named 'chain'");
  expect_refused("1,1,5\n", "no header");
}

}  // namespace
}  // namespace tercet
