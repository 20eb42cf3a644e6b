#include "host/base/memory.hpp"

#include "tests/io/support.hpp"

namespace tercet {
namespace {

TEST(Memory, TakesTheLeastLimitOfAGroupAndThoseAboveIt) {
  const auto root = std::filesystem::path(testing::TempDir()) / fmt::format("groups-{}", getpid());
  std::filesystem::create_directories(root / "job/step");
  std::filesystem::create_directories(root / "memory/old");
  std::ofstream(root / "job/step/memory.max") << "max\n";
  std::ofstream(root / "job/memory.max") << "5000\n";
  std::ofstream(root / "memory/old/memory.limit_in_bytes") << "7000\n";
  std::ofstream(root / "unified") << "0::/job/step\n";
  std::ofstream(root / "first") << "3:cpu:/job\n2:memory:/old\n";
  EXPECT_EQ(control_group_limit(root / "unified", root, 9000), 5000);
  EXPECT_EQ(control_group_limit(root / "first", root, 9000), 7000);
  EXPECT_EQ(control_group_limit(root / "absent", root, 9000), 9000);
  std::filesystem::remove_all(root);
}

TEST(Memory, RefusesMoreThanThereIs) {
  EXPECT_NO_THROW(require_memory(1e6, "a little"));
  expect_refusal([] { require_memory(0x1p60, "the matrix"); },
                 "the matrix would need 1.07e+09 GiB");
}

}  // namespace
}  // namespace tercet
