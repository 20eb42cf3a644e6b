#include "host/app/data_sets/groups.hpp"

#include "host/io/table/labels.hpp"
#include "tests/io/support.hpp"

namespace tercet::table {
namespace {

TEST(Groups, GatherScatteredRowsAndKeepTheirLineNumbers) {
  const Table data("t,y,y_err,id\n1,2,3,b\n4,5,6,a\n7,8,9,b\n1,x,1,a\n", "all.csv", {{"id"}});
  const auto groups = group_rows(data, 3);
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[0].label, "b");
  EXPECT_EQ(select_columns(data.subset(groups[0].rows), series_roles, "", {}).columns.at("y"),
            (Values{2, 8}));
  expect_refusal([&] { select_columns(data.subset(groups[1].rows), series_roles, "", {}); },
                 "all.csv, line 5, column 2");
}

TEST(Groups, TheLabelIsNoRoleInATableWithoutAHeader) {
  Table data("7 1 2 3\n7 4 5 6\n", "all", {});
  data.group_column = 0;
  const Table part = data.subset(group_rows(data, 0)[0].rows);
  EXPECT_EQ(select_columns(part, series_roles, "", {}).columns.at("t"), (Values{1, 4}));
}

TEST(Groups, ADamagedRowIsNeverLost) {
  const Table data("t,id,y\n1,a,2\n1,b,2\n2,a\n3,,4\n5\n6,b,7\n", "all", {{"id"}});
  const auto groups = group_rows(data, 1);
  ASSERT_EQ(groups.size(), 3U);
  EXPECT_EQ(groups[0].rows, (std::vector<std::size_t>{0, 2}));
  EXPECT_EQ(groups[1].fault, "");
  EXPECT_NE(groups[2].fault.find("line 5, column 2 ('id'): this row, like 1 more,"),
            std::string::npos);
}

TEST(Labels, CaseCountsInShortDeclaredOnesAndGenotypes) {
  using Labels = std::vector<std::string>;
  EXPECT_NO_THROW(refuse_lookalikes(Labels{"Co", "CO", "AABB", "AaBb", "aabb"}, "f", "x"));
  expect_refusal([] { refuse_lookalikes(Labels{"no", "No"}, "f", "x", false); }, "--categorical");
  expect_refusal([] { refuse_lookalikes(Labels{"A", "A # bad"}, "f", "x"); }, "may be a comment");
}

TEST(Labels, LookalikesAreRefused) {
  using Labels = std::vector<std::string>;
  for (const Labels& labels : {Labels{"North", "x", "north"},
                               {"\u00D6l", "\u00F6l"},
                               {"Vega", "Vega."},
                               {"V1", "\uFF36\uFF11"},
                               {"a b", "a\u00A0 b"},
                               {"Z\u00FCrich", "Zu\u0308rich"}}) {
    expect_refusal([&] { refuse_lookalikes(labels, "f", "site"); }, "differ only in");
  }
  EXPECT_NO_THROW(refuse_lookalikes(
      Labels{"r", "R", "r", "caf\u00E9", "caf\u00E8", "cafe", "e\u0301a", "e\u0300a", "\xff"}, "f",
      "site"));

  const Table data("id,y\nsn1,1\nsn2,1\nSN1,1\n", "all", {{"id"}});
  const auto groups = group_rows(data, 0);
  EXPECT_NE(groups[0].fault.find("lines 2 and 4"), std::string::npos);
  EXPECT_EQ(groups[1].fault, "");
}

}  // namespace
}  // namespace tercet::table
