#include <unistd.h>

#include <array>

#include "host/table/read_covariance.hpp"
#include "host/table/read_selection.hpp"
#include "host/table/text_file.hpp"
#include "tests/table/support.hpp"

namespace tercet {
namespace {

Columns read_columns(const std::filesystem::path& file, std::span<const Role> roles,
                     std::string_view assignments) {
  return read_selection(file, roles, assignments, {}).columns;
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
  expect_column(read_columns(file, supernova_roles, "z=2,mu=3,mu_err=4").at("z"), 580, 0.028488);
  expect_refusal([&] { read_columns(file, supernova_roles, ""); }, "no header");
}

TEST_F(PublicFiles, BinnedPantheon) {
  const auto columns = read_columns(folder / "supernovae/lcparam_DS17f.txt", supernova_roles, "");
  expect_column(columns.at("mu_err"), 40, 0.0311);
  const std::array<std::size_t, 2> kept{0, 39};
  expect_column(read_covariance(folder / "supernovae/sys_DS17f.txt", 40, kept), 4, 0.000455);
}

TEST_F(PublicFiles, PantheonPlus) {
  const std::vector<std::string> where{"zHD>0.01"};
  const auto selection =
      read_selection(folder / "supernovae/Pantheon+SH0ES.dat", supernova_roles,
                     "z=zHD,z_hel=zHEL,mu=MU_SH0ES,mu_err=MU_SH0ES_ERR_DIAG", where);
  EXPECT_EQ(selection.total_rows, 1701U);
  EXPECT_EQ(selection.columns.at("z_hel").size(), 1590U);
}

TEST_F(PublicFiles, Regression) {
  for (const auto& [name, width, rows, first] : {std::tuple("Longley.dat", 7U, 16U, 60323.0),
                                                 {"diabetes.tab.txt", 11, 442, 151},
                                                 {"riboflavin.csv", 4089, 71, -6.643856}}) {
    const std::string text = table::read_text_file(folder / "regression" / name);
    const table::Table data(text, name, {"y"});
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
