#include "problems/supernovae/read_covariance.hpp"
#include "tests/io/support.hpp"

namespace tercet {
namespace {

const Columns light_curve{{"t", {53000.5, 53001.25}}, {"y", {-1.5, 12}}, {"y_err", {0.125, 2}}};

Columns read_series(const std::string& text, const std::string& assignments = "") {
  return parse_columns(text, "lc", series_roles, assignments);
}

std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
  return text.replace(text.find(old), old.size(), fresh);
}

TEST(Formats, Ecsv) {
  const std::string yaml =
      "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: time, unit: d, datatype: float64}\n"
      "# meta: t y y_err note\n# schema: astropy-2.0\n";
  const std::string rows = "53000.5 -1.5 0.125 \"a b\"\n53001.25 12.0 2.0 \"\"\n";
  EXPECT_EQ(read_series(yaml + "time mag magerr \"a note\"\n" + rows), light_curve);
  EXPECT_EQ(
      read_series(yaml + "# delimiter: ','\nmag,t,magerr\n-1.5,53000.5,.125\n12,53001.25,2\n"),
      light_curve);
  expect_refusal([&] { read_series(yaml + "t y y_err\n1 2 3\n2 \"\" 3\n"); },
                 "line 9, column 2 ('y'): the cell is empty");
  expect_refusal([&] { read_series(yaml); }, "no rows");
  const std::vector<std::size_t> both{0, 1};
  EXPECT_EQ(parse_covariance(yaml + "a b\n2 1\n1 3\n", "cov", 2, both), (Values{2, 1, 1, 3}));
}

TEST(Formats, Ipac) {
  const std::string text =
      "\\fixlen = T\n"
      "\\ 3 notes on 1 2\n"
      "|  name |--time--|   mag| magerr|\n"
      "|   char|  double|double| double|\n"
      "|       |        |      |       |\n"
      "|   null|    null|  -999|   null|\n"
      " SN 1 a   53000.5   -1.5   0.125 \n"
      "         53001.25     12       2\n";
  EXPECT_EQ(read_series(text), light_curve);
  EXPECT_EQ(read_series(replaced(text, " SN 1 a   53000.5", "a 53000.5")), light_curve);
  expect_refusal([&] { read_series(replaced(text, "-1.5", "-999")); },
                 "line 7, column 3 ('mag'): '-999' is a missing value");
  expect_refusal([&] { read_series(replaced(text, "   -1.5", "-1.5000")); }, "line 7");
}

TEST(Formats, Snana) {
  const std::string text =
      "SURVEY: DES\nRA: 1.5 2.5 3.5 4.5\nNOBS: 2\nNVAR: 4\n"
      "VARLIST: TIME FLT MAG MAGERR\n"
      "OBS: 53000.5 g -1.5 0.125\nDETECTION: 1\nOBS: 53001.25 r 12 2\nEND_PHOTOMETRY:\n"
      "VARNAMES_SPEC: LAMMIN LAMMAX FLAM FLAMERR\nSPEC: 1 2 3 4\nEND:\n";
  EXPECT_EQ(read_series(text), light_curve);
  EXPECT_EQ(read_series(text, "t=1,y=3,y_err=4"), light_curve);
  EXPECT_EQ(read_series(replaced(text, "OBS: 53001", "OSB: 53001")), light_curve);
  EXPECT_EQ(read_series("# fit\nVARNAMES: CID t y y_err\nSN: 7 53000.5 -1.5 0.125\n"
                        "SN: 2004ef 53001.25 12 2\n"),
            light_curve);
  expect_refusal([&] { read_series(replaced(text, " r 12 2", " r 12")); }, "line 8");
  expect_refusal([&] { read_series(text + text); }, "line 17: a second table");
}

TEST(Formats, MachineReadableTable) {
  const std::string rule = std::string(80, '-') + '\n';
  const std::string text = "Title: 2 nights\nByte-by-byte Description of file: t1.txt\n" + rule +
                           "   Bytes Format Units Label  Explanations\n" + rule +
                           "   1-  4 A4     ---   Name   Star (1)\n"
                           "   6- 13 F8.2   d     Time   Of the middle,\n"
                           "                             2 F4 stars aside\n"
                           "      14 A1     ---   Flag   Quality\n"
                           "  15- 18 F4.1   mag   mag    ?=99.9 Brightness\n"
                           "  20- 24 F5.3   mag   magerr Its error\n" +
                           rule + "Note (1): 1 2 3 4 5.\n" + rule +
                           "HD 1 53000.50:-1.5 0.125\n"
                           "     53001.25 12.0 2.000\n";
  EXPECT_EQ(read_series(text), light_curve);
  expect_refusal([&] { read_series(replaced(text, "12.0", "99.9")); }, "missing value");
}

TEST(Formats, DeclaredNullsMatchByValue) {
  const std::string top =
      "|   t|     y|y_err|\n|real|  real| real|\n|    |      |     |\n|null|-1e+30| null|\n";
  expect_refusal([&] { read_series(top + "    1 -1.E30     1\n"); }, "missing value");
}

TEST(Formats, EcsvDeclaresText) {
  const table::Table data(
      "# %ECSV 1.0\n# datatype:\n# - {name: id, datatype: string}\n# - name: y\n#   datatype: "
      "int64\nid y\n10 1\n",
      "t", {{"y"}});
  EXPECT_TRUE(data.columns()[0].is_text);
  EXPECT_FALSE(data.columns()[1].is_text);
}

}  // namespace
}  // namespace tercet
