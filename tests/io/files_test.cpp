#include <unistd.h>

#include <array>
#include <fstream>

#include "host/io/table/text_file.hpp"
#include "problems/supernovae/read_covariance.hpp"
#include "problems/supernovae/roles.hpp"
#include "tests/io/support.hpp"

namespace tercet {
namespace {

Columns read_columns(const std::filesystem::path& file, std::span<const Role> roles,
                     std::string_view assignments) {
  return parse_columns(table::read_text_file(file), file, roles, assignments);
}

TEST(Files, RefusesWhatCannotBeRead) {
  expect_refusal([] { read_columns(TERCET_SOURCE_DIR, series_roles, ""); }, "is a directory");
  expect_refusal([] { read_columns("absent.csv", series_roles, ""); }, "Cannot open absent.csv");
}

TEST(Files, ReadsAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "1 2 3\n", 6), 6);
  close(ends[1]);
  EXPECT_EQ(read_columns("/dev/fd/" + std::to_string(ends[0]), series_roles, "").at("y"),
            Values{2});
  close(ends[0]);
}

class Bytes : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(file); }

  std::string read(const std::string& bytes, const std::string& encoding = "UTF-8") const {
    std::ofstream(file, std::ios::binary) << bytes;
    return table::read_text_file(file, encoding);
  }

  const std::string file = testing::TempDir() + "bytes-" + std::to_string(getpid());
};

TEST_F(Bytes, AreUtf8UnlessTheUserSays) {
  const std::string wide("\xff\xfez\0,\0", 6);
  EXPECT_EQ(read("Z\xfcrich \x80", "windows-1252"), "Z\u00FCrich \u20AC");
  EXPECT_EQ(read(wide, "utf-16"), "z,");
  expect_refusal([&] { read("a\nZ\xfcrich"); }, "line 2: this is not UTF-8 text");
  expect_refusal([&] { read(wide); }, "--encoding utf-16");
  expect_refusal([&] { read(wide.substr(2)); }, "--encoding utf-16");
  expect_refusal([&] { read("a\xc3"); }, "ends inside a character");
  expect_refusal([&] { read("a", "klingon"); }, "is unknown");

  std::string across_blocks = "x";
  for (int i = 0; i < 100'000; ++i) across_blocks += "\u20AC";
  EXPECT_EQ(read(across_blocks), across_blocks);
}

TEST_F(Bytes, OfOtherFormatsAreNamed) {
  expect_refusal([&] { read("<?xml version=\"1.0\"?>\n1 2 3\n"); }, "is XML");
  expect_refusal([&] { read("SIMPLE  =  T / 1 2 3"); }, "is FITS");
}

class PublicFiles : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  }
  const std::filesystem::path folder = TERCET_SHARED_DATA;
};

void expect_column(const Values& values, std::size_t size, double first) {
  ASSERT_EQ(values.size(), size);
  EXPECT_EQ(values[0], first);
}

TEST_F(PublicFiles, Union) {
  const auto file = folder / "supernovae/SCPUnion2.1_mu_vs_z.txt";
  expect_column(read_columns(file, distance_roles, "z=2,mu=3,mu_err=4").at("z"), 580, 0.028488);
  expect_refusal([&] { read_columns(file, distance_roles, ""); }, "no header");
}

TEST_F(PublicFiles, BinnedPantheon) {
  const auto columns = read_columns(folder / "supernovae/lcparam_DS17f.txt", distance_roles, "");
  expect_column(columns.at("mu_err"), 40, 0.0311);
  const std::array<std::size_t, 2> kept{0, 39};
  expect_column(
      parse_covariance(table::read_text_file(folder / "supernovae/sys_DS17f.txt"), "sys", 40, kept),
      4, 0.000455);
}

TEST_F(PublicFiles, PantheonPlus) {
  const std::vector<std::string> where{"zHD>0.01"};
  const std::vector<Role> roles = supernova_roles();
  const auto data =
      table_of(table::read_text_file(folder / "supernovae/Pantheon+SH0ES.dat"), "p", roles);
  const auto selection = select_columns(data, roles, "z=zHD", where);
  EXPECT_EQ(data.row_count(), 1701U);
  EXPECT_EQ(selection.reading.roles[1].second, "MU_SH0ES");
  EXPECT_EQ(selection.columns.at("z_hel").size(), 1590U);
}

TEST_F(PublicFiles, Regression) {
  for (const auto& [name, width, rows, first] : {std::tuple("Longley.dat", 7U, 16U, 60323.0),
                                                 {"diabetes.tab.txt", 11, 442, 151},
                                                 {"riboflavin.csv", 4089, 71, -6.643856}}) {
    const std::string text = table::read_text_file(folder / "regression" / name);
    const table::Table data = table::without_summary_rows({text, name, {{"y"}}});
    EXPECT_EQ(data.width(), width);
    const std::array<Role, 1> response{{{"y", {}}}};
    expect_column(select_columns(data, response, "", {}).columns.at("y"), rows, first);
  }
}

TEST_F(PublicFiles, TimeSeries) {
  const auto errors = [&](const char* name) {
    return read_columns(folder / "time-series" / name, series_roles, "").at("y_err");
  };
  expect_column(errors("51Peg.rv"), 256, 4.1);
  expect_column(errors("LINEAR_11375941.csv"), 280, 0.035);
  expect_column(errors("164922_fixed.txt"), 401, 1.14224851131);
}

}  // namespace
}  // namespace tercet
