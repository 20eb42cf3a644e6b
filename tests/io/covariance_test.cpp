#include "problems/supernovae/read_covariance.hpp"
#include "tests/io/support.hpp"

namespace tercet {
namespace {

Values covariance_from(const std::string& text, std::size_t rows = 3,
                       const std::vector<std::size_t>& kept = {0, 2}) {
  return parse_covariance(text, "cov.txt", rows, kept);
}

TEST(Covariance, ReadsAnyLayoutAndKeepsTheSubmatrix) {
  for (const char* text : {"3\n3\n1\n0.5\n1\n4\n2\n0.5\n2\n5\n", "3 3 1 0.5 1 4 2 0.5 2 5",
                           "3\n3 1\t0.5 1\n4\t2\n0.5 2 5\n", "# note\n3 1 0.5\n1 4 2\n0.5 2 5\n",
                           "a,b,c\n3,1,0.5\n1,4,2\n0.5,2,5\n", "3\n3;1;0,5\n1;4;2\n0,5;2;5\n",
                           "3\n3\n1\n0,5\n1\n4\n2\n0,5\n2\n5\n"}) {
    EXPECT_EQ(covariance_from(text), (Values{3, 0.5, 0.5, 5})) << text;
  }
  EXPECT_EQ(covariance_from("1\n7\n", 1, {0}), Values{7});
}

TEST(Covariance, AveragesRoundingDifferences) {
  const Values matrix = covariance_from("1 0.3333\n0.3334 1\n", 2, {0, 1});
  EXPECT_EQ(matrix[1], matrix[2]);
  EXPECT_DOUBLE_EQ(matrix[1], 0.33335);
}

TEST(Covariance, Refuses) {
  expect_refusal([] { covariance_from("2\n1 0 0 1\n"); }, "2 x 2 matrix, but the data have 3 rows");
  expect_refusal([] { covariance_from("1 0 0\n0 1 0\n0 0\n"); }, "holds 8 numbers");
  expect_refusal([] { covariance_from("3\n1 0 0\n0 1 0\n0 0\n"); }, "only 8 of 9 values follow");
  expect_refusal([] { covariance_from("1 0 0\n0.5 1 0\n0 0 1\n"); },
                 "not symmetric: row 1, column 2");
  expect_refusal([] { covariance_from("1 0 0\n0 -1 0\n0 0 1\n"); }, "variance in row 2");
  expect_refusal([] { covariance_from("1 0 0\n0 nan 0\n0 0 1\n"); }, "line 2, column 2: 'nan'");
  expect_refusal([] { covariance_from("1,0,0\n0,1,0\n0,,1\n"); },
                 "line 3, column 2: the cell is empty");
}

}  // namespace
}  // namespace tercet
