#include "host/io/table/where.hpp"
#include "tests/io/support.hpp"

namespace tercet {
namespace {

using Rows = std::vector<std::size_t>;

Selection select_rows(const std::vector<std::string>& where) {
  const auto data =
      table_of("t,y,y_err,tel,snr\n1,10,1,k,5\n2,20,1,k,7\n# note\n3,junk,-1,j,?\n4,40,1,a,9\n",
               "rv.csv", series_roles);
  return select_columns(data, series_roles, "", where);
}

TEST(Selection, ReportsKeptRowsAndChecksOnlyThose) {
  const Selection selection = select_rows({"tel != j"});
  EXPECT_EQ(selection.columns.at("y"), (Values{10, 20, 40}));
  EXPECT_EQ(selection.kept_rows, (Rows{0, 1, 3}));
}

TEST(Selection, Compares) {
  EXPECT_EQ(select_rows({"t<2"}).kept_rows, Rows{0});
  EXPECT_EQ(select_rows({"1<=2"}).kept_rows, (Rows{0, 1}));
  EXPECT_EQ(select_rows({"t>3"}).kept_rows, Rows{3});
  EXPECT_EQ(select_rows({"t>=4"}).kept_rows, Rows{3});
  EXPECT_EQ(select_rows({"T==2.0"}).kept_rows, Rows{1});
  EXPECT_EQ(select_rows({"t!=3", "tel='k'"}).kept_rows, (Rows{0, 1}));
  EXPECT_EQ(select_rows({"snr>6 && tel==k"}).kept_rows, Rows{1});
}

TEST(Selection, TellsIdentifiersApart) {
  const table::Table data(
      "id,month,day,y\n007,07,2024-01-31,1\n7,08,2024-02-01,2\n7.0,07,2024-02-02,3\n"
      "18446744073709551616,07,2024-02-03,4\n18446744073709551617,09,2024-02-04,5\n",
      "t", {{"y"}});
  const auto rows = [&](const std::string& where) { return rows_where(data, {&where, 1}); };
  EXPECT_EQ(rows("id==007"), Rows{0});
  EXPECT_EQ(rows("id==7"), (Rows{1, 2}));
  EXPECT_EQ(rows("id!=007"), (Rows{1, 2, 3, 4}));
  EXPECT_EQ(rows("id==18446744073709551617"), Rows{4});
  EXPECT_EQ(rows("id>18446744073709551616"), Rows{4});
  EXPECT_EQ(rows("month==7"), (Rows{0, 2, 3}));
  EXPECT_EQ(rows("day<2024-02-02"), (Rows{0, 1}));
}

TEST(Selection, Refuses) {
  expect_refusal([] { select_rows({"t>9"}); }, "keeps none of the 4 rows");
  expect_refusal([] { select_rows({"snr>6"}); }, "line 5, column 5 ('snr')");
  expect_refusal([] { select_rows({"x>1"}); }, "--where: rv.csv has no column named 'x'");
  expect_refusal([] { select_rows({"tel>k"}); }, "needs a finite number");
  expect_refusal([] { select_rows({"t>0,5"}); }, "decimal point");
  for (const char* bad : {"", "t", "t>", ">1", "t=>1", "1<t<3", "tel!=j || t>1", "t>1 &&"}) {
    expect_refusal([&] { select_rows({bad}); }, "cannot read");
  }
}

}  // namespace
}  // namespace tercet
