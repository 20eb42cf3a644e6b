// Published data, against answers computed independently. They skip where the files are absent.
#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

class RealData : public Program {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(TERCET_SHARED_DATA))
      GTEST_SKIP() << "no data in " TERCET_SHARED_DATA;
    Program::SetUp();
    std::filesystem::create_directory_symlink(std::filesystem::absolute(TERCET_SHARED_DATA),
                                              folder / "data");
  }

  // `digit` is the last place of the quoted figures.
  static void expect_moments(const nlohmann::json& json, const char* name, double mean, double sd,
                             double digit) {
    EXPECT_NEAR(json["parameters"][name]["mean"], mean, digit) << name;
    EXPECT_NEAR(json["parameters"][name]["sd"], sd, digit) << name;
  }
};

TEST_F(RealData, Union21) {
  const std::string table =
      " --data data/supernovae/SCPUnion2.1_mu_vs_z.txt --columns z=2,mu=3,mu_err=4";
  const auto lcdm = summary("lcdm" + table);
  expect_moments(lcdm, "Om", 0.27850, 0.01950, 1e-5);
  expect_moments(lcdm, "H0", 69.995, 0.342, 1e-3);
  EXPECT_NEAR(lcdm["log_z"], 112.3721, 1e-4);
  const auto wcdm = summary("wcdm" + table);
  expect_moments(wcdm, "w", -1.0181, 0.1474, 1e-4);
  EXPECT_NEAR(wcdm["log_z"], 114.1357, 1e-4);
}

TEST_F(RealData, BinnedPantheonWithSystematics) {
  const auto json = summary(
      "lcdm --data data/supernovae/lcparam_DS17f.txt --systematics data/supernovae/sys_DS17f.txt "
      "--prior H0=70 --prior 'M=uniform(-20,-18)'");
  expect_moments(json, "Om", 0.2974, 0.0218, 1e-4);
  EXPECT_NEAR(json["parameters"]["M"]["mean"], -19.351, 1e-3);
}

TEST_F(RealData, PantheonPlusWithASelection) {
  const auto json = summary(
      "lcdm --data 'data/supernovae/Pantheon+SH0ES.dat' --columns z=zHD,z_hel=zHEL,mu=MU_SH0ES "
      "--where 'zHD>0.01'");
  EXPECT_EQ(json["data"]["rows"], 1590);
}

TEST_F(RealData, The51PegasiPlanet) {
  EXPECT_NEAR(summary("sinusoid --data data/time-series/51Peg.rv")["period"], 4.2307, 1e-4);
}

TEST_F(RealData, ALinearVariableStar) {
  EXPECT_NEAR(summary("sinusoid --data data/time-series/LINEAR_11375941.csv")["period"], 0.107506,
              1e-6);
}

}  // namespace
}  // namespace tercet
