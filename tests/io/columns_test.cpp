#include "tests/io/support.hpp"

namespace tercet {
namespace {

const Columns two_rows{{"z", {0.5, 1.25}}, {"mu", {-42.5, 44}}, {"mu_err", {0.125, 0.25}}};

Columns parse(const std::string& text, const std::string& assignments = "") {
  return parse_columns(text, "sn.csv", distance_roles, assignments);
}

void expect_read(const std::string& text, const std::string& assignments = "") {
  SCOPED_TRACE(text);
  EXPECT_NO_THROW(EXPECT_EQ(parse(text, assignments), two_rows));
}

void expect_refused(const std::string& text, const std::string& part,
                    const std::string& assignments = "") {
  SCOPED_TRACE(text.substr(0, 200));
  expect_refusal([&] { parse(text, assignments); }, part);
}

TEST(Columns, ReadsDelimitersAndLineEnds) {
  expect_read("z,mu,mu_err\n0.5,-42.5,0.125\n1.25,44,0.25");
  expect_read("\uFEFFz, mu, mu_err\r\n0.5, -42.5, 0.125\r\n1.25, 44, 0.25\r\n");
  expect_read("z;mu;mu_err;\r0,5;-42,5;0,125;\r;;;\r1,25;44;0,25;\r");
  expect_read("  0.5\t-42.5   0.125\n\n 1.25 44\t\t0.25 \n");
  expect_read("0,5 -42,5 0,125\n1,25 44 0,25\n");
  expect_read(",0.5,-42.5,0.125,\n,1.25,44,0.25,\n");
  expect_read("| z | mu | dmu |\n|---|---|---|\n| 0.5 | -42.5 | 0.125 |\n| 1.25 | 44 | 0.25 |\n");
}

TEST(Columns, ReadsNumberSpellings) {
  EXPECT_EQ(parse("1;7\u00A0612,5;2\n").at("mu"), Values{7612.5});
  expect_read("+.5 \u221242.5 1.25D-1\n125e\u22122 44. 2.5d-01\n");
  expect_read("z,mu,mu_err\n\"0,5\",\"-42,5\",\"0,125\"\n\"1,25\",44,\"0,25\"\n");
}

TEST(Columns, IgnoresWhatUnusedColumnsHold) {
  expect_read("name\tz\tmu\tdmu\tnote\nSN 1993\t0.5\t-42.5\t0.125\t\nSN 7\t1.25\t44\t0.25\tok\n");
  expect_read("ra,z,mu,dmu\n12 30 45.1,0.5,-42.5,0.125\n01 02 03.4,1.25,44,0.25\n");
  expect_read("n,z,mu,dmu\n\"a, \"\"b\"\"\nc\",0.5,-42.5,0.125\n5\",1.25,44,0.25\n");
  expect_read("z,mu,dmu,n\n0.5,-42.5,0.125,\"\n1.25,44,0.25,\"\n");
  expect_read("\"z\" \"mu\" \"dmu\"\n\"1\" 0.5 -42.5 0.125\n\"2\" 1.25 44 0.25\n");
}

TEST(Columns, FindsTheHeader) {
  const std::string rows = "-42.5 0.5 0.125  # nearby\n# 1 2 3\n44 1.25 0.25\n";
  for (const std::string top :
       {"Data of 2018\nmu z dmu\n", "# mu z dmu\n# made by me\n", "# Columns: mu, z, dmu\n",
        "% mu z dmu\n", "#mu z dmu surplus\n", "DistMod (mag) Redshift MU_ERR [mag]\n",
        "mu z dmu\nmag - mag\n-------\n", "mu z dmu\n- - -\n", "Data: mu z dmu\n"}) {
    expect_read(top + rows);
  }
  expect_read("sep=;\nmu;z;Mu Err\n-42,5;0,5;0,125\n44;1,25;0,25\n");
}

TEST(Columns, TakesColumnsInOrderWithoutAHeader) {
  const std::string rows = "0.5,-42.5,0.125\n1.25,44,0.25\n";
  for (const std::string top : {"", "# my own data\n", "My data of 2018\n", "Title,,\n,,\n"}) {
    expect_read(top + rows);
  }
  expect_read("# id z mu dmu x\n0.5 -42.5 0.125 7\n1.25 44 0.25 7\n", "z=1,mu=2,mu_err=3");
  expect_refused("# id z mu dmu x\n0.5 42.5 0.125 7\n", "no header");
  expect_refused("a 0.5 42 0.1\n", "--columns z=1,mu=2,mu_err=3");
}

TEST(Columns, PrefersAssignmentThenNameThenAlias) {
  expect_read("zcmb,z,mb,dmb\n9,0.5,-42.5,0.125\n9,1.25,44,0.25\n");
  expect_read("z,a,B,c\n9,0.5,-42.5,0.125\n9,1.25,44,0.25\n", "z=a, mu=b,mu_err=4");
  const std::string text = "z,zhel,mu,dmu\n1,2,3,4\n";
  EXPECT_EQ(parse(text).at("z_hel"), Values{2});
  EXPECT_FALSE(parse(text, "z_hel=none").contains("z_hel"));
  EXPECT_FALSE(parse(text, "z=zhel").contains("z_hel"));
}

TEST(Columns, RefusesDoubtfulRoles) {
  const std::string text = "z,mu,mu_err\n1,2,3\n";
  expect_refused(text, "unknown role 'x'", "x=1");
  expect_refused(text, "given twice", "z=1,z=2");
  expect_refused(text, "ROLE=COLUMN", "z");
  expect_refused(text, "both z and mu", "z=1,mu=z");
  expect_refused(text, "from 1 to 3", "z=0");
  expect_refused(text, "from 1 to 3", "z=99999999999999999999999");
  expect_refused(text, "no column named 'q'. The columns are: 1 'z', 2 'mu'", "z=q");
  expect_refused("zhd,zcmb,mu,dmu\n1,2,3,4\n", "z could be column 1 ('zhd') or 2 ('zcmb')");
  expect_refused("z,mu,mu,dmu\n1,2,3,4\n", "mu could be column 2");
  expect_refused("a,b,c\n1,2,3\n",
                 "no column for z; there is no column for mu; there is no column for mu_err");
  expect_refused("z,mu,mu_err\n0,5,42,5,0,1\n", "the header has 3 names, but line 2 has 6 cells");
}

TEST(Columns, NamesTheBadValue) {
  const std::string top = "z,mu,mu_err\n1,2,3\n";
  expect_refused(top + "1,,3\n", "sn.csv, line 3, column 2 ('mu'): the cell is empty");
  expect_refused(top + "1,NaN,3\n", "'NaN' is a missing value");
  expect_refused(top + "1,1e999,3\n", "'1e999' is not a finite");
  expect_refused(top + "1,+-2,3\n", "'+-2' is not a number");
  expect_refused(top + "1,2,0\n", "mu_err must be positive, but is '0'");
  expect_refused(top + "1,\x1b[2J\xff" + std::string(99, 'x') + ",3\n",
                 "'?[2J?" + std::string(35, 'x') + "...'");
}

TEST(Columns, NeverDropsARow) {
  const std::string rows = "1.5,44,0.25\n1.6,45,0.25\n";
  for (const std::string bad : {"O.5,42,0.1\n", "0.5x,42x,0.1x\n", "0.5,42\n", "0.5;42;0.1\n",
                                "NA,NA,NA\n", "#N/A,42,0.1\n", "0.5\n", "1,2,3,4\n"}) {
    expect_refused(bad + rows, "line 1");
    expect_refused(std::string("z,mu,mu_err\n").append(bad).append(rows), "line 2");
    expect_refused(rows + bad, "line 3");
  }
  expect_refused("SN1,,,\nSN2,1,2,3\n", "line 1", "z=2,mu=3,mu_err=4");
  expect_refused("id,z,mu,dmu\nSN1,,,\nSN2,1,2,3\n", "line 2");
  expect_refused("id,z,mu,dmu\nSN1,1,2,3\nTotal,1,2,3\n", "looks like a summary");
}

TEST(Columns, RefusesCommasThatMayGroupThousands) {
  expect_refused("1\t1,234\t2\n", "could mark decimals or thousands");
  expect_refused("0.5;1,234;2\n", "'1,234' has a comma, but '0.5'");
  EXPECT_EQ(parse("1;1,234;2\n").at("mu"), Values{1.234});
}

TEST(Columns, RefusesWhatIsNoTable) {
  expect_refused(" \n", "is empty");
  expect_refused("z,mu,mu_err\n", "no rows of numbers");
  expect_refused("1" + std::string(table::max_columns, ','), "limit of 1000000 columns");
}

}  // namespace
}  // namespace tercet
