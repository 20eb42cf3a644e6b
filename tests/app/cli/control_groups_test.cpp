#include "host/base/control_groups.hpp"

#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

using ControlGroups = Program;

TEST_F(ControlGroups, GiveTheLeastQuotaOfAGroupAndThoseAboveIt) {
  for (const char* group : {"job/step", "cpu/old/inner", "cpu/set"})
    std::filesystem::create_directories(folder / group);
  write("job/step/cpu.max", "max 100000\n");
  write("job/cpu.max", "250000 100000\n");
  for (const auto& [group, quota] : {std::pair<std::string, std::string>("cpu/old/inner", "-1"),
                                     {"cpu/old", "75000"},
                                     {"cpu/set", "1000"},
                                     {"cpu", "400000"}}) {
    write(group + "/cpu.cfs_quota_us", quota + '\n');
    write(group + "/cpu.cfs_period_us", "50000\n");
  }
  for (const auto& [membership, cores] : {std::pair("0::/job/step\n", 2.5),
                                          {"0::/\n", 64},
                                          {"5:cpuset:/set\n4:cpu,cpuacct:/old/inner\n0::/\n", 1.5},
                                          {"4:cpuacct,cpu:/docker/unseen\n", 8},
                                          {"", 64}}) {
    write("membership", membership);
    EXPECT_EQ(control_group_cores(folder / "membership", folder, 64), cores) << membership;
  }
}

}  // namespace
}  // namespace tercet
