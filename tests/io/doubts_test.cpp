// Lines and values that may not be what they seem: each is read as it was meant, or asked about.
#include <fmt/core.h>

#include <random>

#include "problems/sinusoid/roles.hpp"
#include "tests/io/support.hpp"

namespace tercet::table {
namespace {

const std::vector<Role> roles = time_series_roles();

Values column(const std::string& text, const std::string& role, const Options& options = {},
              const std::string& assignments = "") {
  return parse_columns(text, "f", roles, assignments, options).at(role);
}

void expect_question(const std::string& text, const std::string& part) {
  SCOPED_TRACE(text);
  expect_refusal([&] { column(text, "y"); }, part);
}

TEST(HashMarks, DisabledRowsAreCountedAndProseIsNot) {
  for (const auto& [text, disabled] :
       {std::pair("t,y\n#1,5\n2,6\n# 3,7\n% 4,8\n# see below, please\n#Total,26\n5,9\n", 4U),
        {"# t y\n#1 5\n2 6\n# night 2\n# 2018\n### 3 7\n5 9\n", 2U},
        {"id,t,y\nA,2,6\n#A,3,7\n# B,4,8\nA,5,9\n", 2U},
        {"id,t,y\n1993a,2,6\n#1994b,3,7\n1995c,5,9\n", 1U}}) {
    const Selection selection = select_columns(table_of(text, "f", roles), roles, "", {});
    EXPECT_EQ(selection.columns.at("y"), (Values{6, 9})) << text;
    EXPECT_EQ(selection.reading.disabled_rows, disabled) << text;
  }
}

TEST(HashMarks, ASpreadsheetsErrorIsNoComment) {
  for (const std::string cell :
       {"########", "#SPILL!", "#WERT!", "#NV", "#N/A", "#\u00A1VALOR!", "#ERROR"}) {
    for (const char* row : {"{0}{1}7{1}1\n", "{0}{1}{0}{1}{0}\n"}) {
      for (const char delimiter : {',', ';', '\t', ' '}) {
        const std::string top = fmt::format("t{0}y{0}dy\n1{0}5{0}1\n", delimiter);
        expect_question(top + fmt::format(fmt::runtime(row), cell, delimiter), "line 3");
      }
    }
  }
}

TEST(FirstRow, AMistypedNumberIsNoUnit) {
  for (const char* cell : {"\uFF11\uFF0E\uFF15", "$12", "\u22483", "\u0663"})
    expect_question(fmt::format("id,t,y\noak,{0},{0}\nash,1,2\nelm,2,3\n", cell), "line 2");
  EXPECT_EQ(column("id,t,y\nname,d,$M_\\odot$\nash,1,2\nelm,2,3\n", "y"), (Values{2, 3}));
}

TEST(HashMarks, ALabelInDoubtIsAskedAbout) {
  const std::string text = "id,t,y\nA,1,5\n#B,2,6\nA,3,7\n";
  expect_question(text, "line 3: '#B' may be a label");
  expect_question("id,t,y\na,1,5\n#3,2,6\n", "line 3: '#3' may be a label");
  EXPECT_EQ(column(text, "y", {.hash_rows = HashRows::data}), (Values{5, 6, 7}));
  EXPECT_EQ(column(text, "y", {.hash_rows = HashRows::comments}), (Values{5, 7}));
  expect_question("id,t,y\n#1,1,5\n#2,2,6\n", "--hash-rows data");
}

TEST(HashMarks, ACommentMayEndARow) {
  EXPECT_EQ(column("t,y # flux\n1,5 # dim, or clouds\n2,6, # good\n3,7\t# ok\n", "y"),
            (Values{5, 6, 7}));
  EXPECT_EQ(column("id,t,y\nF # 1,1,5\n12 # 2,2,6\n", "y"), (Values{5, 6}));
}

TEST(DecimalMarks, ThousandsAreAskedAboutInAnyDialect) {
  for (const std::string text :
       {"t;y\n1;750\n2;1.244\n", "t,y\n1,750\n2,1.244\n", "t\ty\n1\t750\n2\t1.244\n",
        "t;y\n1;750\n2;1,244\n", "t;y\n1;3.750\n2;1.244\n",
        "t\ty\tx\n1\t3.750\t0,5\n2\t1.244\t0,7\n", "t;y\n1;3.750,5\n2;1.244,5\n",
        "t;y\n1;750\n2;1.244.000\n"}) {
    expect_question(text, "--decimal");
  }
  EXPECT_EQ(column("t;y\n1;750\n2;1.244,5\n3;-1.000.000\n", "y", {.decimal = DecimalMark::comma}),
            (Values{750, 1244.5, -1e6}));
  EXPECT_EQ(column("t;y\n1;750\n2;1.244\n", "y", {.decimal = DecimalMark::point}),
            (Values{750, 1.244}));
  EXPECT_EQ(column("t;y\n0.5;7\n2;1.244\n", "y"), (Values{7, 1.244}));
  expect_question("t,y\n0.5,750\n2,1.244\n", "--decimal");
  expect_refusal([] { column("t;y\n1;0.125\n", "y", {.decimal = DecimalMark::comma}); }, "line 2");
}

std::string series(const std::string& odd_cell) {
  return "t,y\n1,15.2\n2," + odd_cell + "\n3,15.9\n4,16.4\n5,15.5\n6,15.1\n";
}

TEST(Placeholders, AreRefusedUntilTheUserSaysWhatTheyAre) {
  for (const std::string cell : {"-999", "-99.00", "99.99", "9999", "-9", "1e30", "-32768",
                                 "-999.25", "-2147483648", "1e10", "7777", "98"}) {
    expect_question(series(cell), "column 2 ('y'), line 3: ");
    EXPECT_EQ(column(series(cell), "y", {.missing = {"none"}}).size(), 6U);
    EXPECT_EQ(column(series(cell), "y", {.missing = {cell}, .drop_missing = true}).size(), 5U);
    expect_refusal([&] { column(series(cell), "y", {.missing = {cell}}); }, "missing value");
  }
  expect_question("t,y\n1,5000\n2,-99\n3,90000\n4,100\n5,7000\n", "placeholder");
  expect_question(series("-999") + "7,-998\n", "placeholder");
  expect_question("t,y\n1,2212\n2,-999\n3,-3\n4,100\n5,700\n", "placeholder");
  EXPECT_EQ(column("t,y\n1,4.99\n2,9.99\n3,5.99\n4,6.99\n5,4.99\n", "y").size(), 5U);
  EXPECT_EQ(column("t,y\n1,50\n2,99\n3,90\n4,10\n5,70\n", "y").size(), 5U);
  EXPECT_EQ(column("t,y\n1,2e19\n2,3e22\n3,5e18\n4,1e19\n5,7e17\n", "y").size(), 5U);
}

TEST(SummaryRows, AreFoundByTheirValuesInAnyLanguage) {
  const std::string rows = "a,1.25,7.51\nb,2.75,3.12\nc,4.5,9.93\nd,5.25,1.44\ne,8.1,5.53\n";
  for (const std::string row :
       {"Summe,21.85,27.53\n", ",21.85,27.53\n", "Moyenne,4.37,5.506\n", "Median,4.5,5.5\n"}) {
    const std::string below = fmt::format("id,t,y\n{}{}", rows, row);
    expect_question(below, "line 7 looks like a summary");
    expect_question(fmt::format("id,t,y\n{}{}", row, rows), "line 2 looks like a summary");
    EXPECT_EQ(column(below, "y", {.summary_rows = "7"}).size(), 5U);
    EXPECT_EQ(column(below, "y", {.summary_rows = "none"}).size(), 6U);
  }
  EXPECT_EQ(column("how,t,y\nmean,1,2\nsum,2,3\nmean,3,5\nsum,4,4\n", "y").size(), 4U);
  expect_refusal([&] { column("id,t,y\n" + rows, "y", {.summary_rows = "70"}); }, "names none");
}

TEST(SummaryRows, AreToldFromLabelsAndCentrePoints) {
  const std::string rows = "id,t,y\na,1.25,7.51\na,2.75,3.12\nb,4.5,9.93\nb,5.25,1.44\n";
  for (const std::string row :
       {"SD,1.8,3.9\n", "Max,5.25,9.93\n", "b Ergebnis,9.75,11.37\nc,1,1\n", "Gesamt,3.4375,22\n"})
    expect_question(rows + row, "line 6 looks like a summary");
  EXPECT_EQ(column("id,t,y\nOH,1,2\nPA,2,3\nSC,3,5\nSD,4,4\n", "y").size(), 4U);
  EXPECT_EQ(column("t,x,w,y\n100,500,2,168.7\n200,500,0.5,267\n100,1000,0.5,259\n200,1000,2,359."
                   "2\n150,750,1.25,263.5\n",
                   "y")
                .size(),
            5U);
}

TEST(SummaryRows, ASumIsFoundInALongTable) {
  std::string text = "t,y\n";
  constexpr long rows = 50'000;
  for (long row = 1; row <= rows; ++row) text += fmt::format("{},{}\n", row, row % 10);
  EXPECT_EQ(std::ssize(column(text, "y")), rows);
  expect_question(text + fmt::format("{},{}\n", rows * (rows + 1) / 2, rows * 45 / 10),
                  "line 50002");
}

TEST(SummaryRows, OrdinaryTablesRaiseNoAlarm) {
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  int alarms = 0;
  for (int table = 0; table < 5000; ++table) {
    std::string text = "t,y,x\n";
    const int digits = table % 4;
    for (int row = 0; row < 5 + table % 40; ++row) {
      text += fmt::format("{0},{1:.{3}f},{2:.{3}f}\n", row + 2, 3 * normal(engine),
                          std::exp(normal(engine)), digits);
    }
    try {
      without_summary_rows({text, "f", {{"t", "y"}}});
    } catch (const InputError&) {
      ++alarms;
    }
  }
  EXPECT_LE(alarms, 2);
}

TEST(Headers, OfNumbersAreAskedAbout) {
  for (const std::string top : {"0,1,2\n", "2018,2019,2020\n", "450,532,660\n"}) {
    const std::string text = top + "1.5,7.0,1\n2.5,9.0,1\n";
    expect_question(text, "--header on");
    EXPECT_EQ(column(text, "y", {.header = true}, "t=1,y=2"), (Values{7, 9}));
    EXPECT_EQ(column(text, "y", {.header = false}).size(), 3U);
  }
  expect_question(",0,1\n0,1.5,7\n1,2.5,9\n", "line 1");
}

TEST(Times, InIsoFormAreModifiedJulianDates) {
  EXPECT_EQ(column("date,y\n1858-11-17,1\n2000-01-01T12:00:00,2\n2000-01-01 18:00,3\n"
                   "2000-01-01T12:00:00.0Z,4\n2000-01-01T18:00:00+06:00,5\n",
                   "t"),
            (Values{0, 51544.5, 51544.75, 51544.5, 51544.5}));
  for (const std::string bad : {"2023-02-30", "51544.5", "2000-01-01T25:00", "2000-01-01T12:00x"})
    expect_question("t,y\n2000-01-01,1\n" + bad + ",2\n", "line 3");
  expect_question("t,y\n01/02/2024,1\n", "line 2");
  expect_question("date,ut,y\n2000-01-01,17:10:39,1\n", "apart from their dates");
  expect_question("ut,y,date\n17:10,1,2000-01-01\n", "apart from their dates");
}

TEST(Roles, AnErrorColumnIsNeitherIgnoredNorBorrowed) {
  const auto has_errors = [](const std::string& text, const std::string& assignments = "") {
    return parse_columns(text, "f", roles, assignments).contains("y_err");
  };
  EXPECT_FALSE(has_errors("1 5\n2 7\n"));
  EXPECT_FALSE(has_errors("t,flux,airmass\n1,5,1.2\n"));
  EXPECT_FALSE(has_errors("t,flux,mag,magerr\n1,5,1.2,3\n", "y=flux"));
  expect_question("t,flux,uncertainty\n1,5,1.2\n", "y_err could be column 3");
  EXPECT_EQ(column("t,mag,magerr,flux,fluxerr\n1,2,3,4,5\n", "y_err", {}, "y=flux"), Values{5});
  expect_question("t,mag (mag),err (mmag)\n1,5,12\n", "Convert one");
  expect_question("t,rv (km/s),rv_err (cm/s)\n1,5,12\n", "Convert one");
}

}  // namespace
}  // namespace tercet::table
