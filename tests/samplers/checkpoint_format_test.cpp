#include <gtest/gtest.h>

#include "kernels/random.hpp"
#include "tests/samplers/sample_state.hpp"

namespace tercet {
namespace {

SampleState random_state(Random& random) {
  const auto number = [&] {
    return random.below(8) == 0 ? -infinity() : std::exp(200 * random.normal_pair().sine);
  };
  SampleState state = {u64{random.bits()} << 32 | random.bits(),
                       static_cast<SampleState::Phase>(random.below(2)),
                       {number(), number(), number()},
                       std::vector<SampleState::Item>(random.below(5))};
  for (SampleState::Item& item : state.items) {
    for (int left = random.below(20); left > 0; --left)
      item.label += static_cast<char>(random.below(256));
    for (int left = random.below(6); left > 0; --left) item.values.push_back(number());
    if (random.below(2) == 0) item.mark = random.below(1000) - 500;
  }
  return state;
}

TEST(CheckpointFormat, GivesBackWhatWasStored) {
  Random random(1, Purpose::resample, 0, 0);
  for (int trial = 0; trial < 500; ++trial) {
    const SampleState state = random_state(random);
    ASSERT_TRUE(decode_sample_state(encode_sample_state(state)) == state) << trial;
  }
}

TEST(CheckpointFormat, NoticesEveryTruncationAndEveryAlteredByte) {
  Random random(2, Purpose::resample, 0, 0);
  for (int trial = 0; trial < 10; ++trial) {
    const std::string bytes = encode_sample_state(random_state(random));
    for (std::size_t k = 0; k < bytes.size(); ++k) {
      ASSERT_THROW(decode_checkpoint(bytes.substr(0, k)), DamagedCheckpoint) << k;
      std::string altered = bytes;
      altered[k] = static_cast<char>(altered[k] ^ (1 + random.below(255)));
      ASSERT_THROW(decode_checkpoint(altered), DamagedCheckpoint) << k;
    }
    ASSERT_THROW(decode_checkpoint(bytes + std::string(8, '\0')), DamagedCheckpoint);
  }
}

// Anything but InputError, such as an allocation by a wild length, fails the test.
TEST(CheckpointFormat, RefusesOrReadsAnyContentsWithARightChecksum) {
  Random random(3, Purpose::resample, 0, 0);
  int refused = 0;
  constexpr int trials = 10000;
  for (int trial = 0; trial < trials; ++trial) {
    std::string bytes = encode_sample_state(random_state(random));
    const auto place = [&] { return random.below(static_cast<int>(bytes.size())); };
    bytes[place()] = static_cast<char>(random.below(256));
    if (random.below(4) == 0) bytes.erase(place() / 8 * 8, 8);
    try {
      decode_sample_state(with_right_checksum(bytes));
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, trials / 2);
}

TEST(CheckpointFormat, ALaterFormatIsNotTakenForDamage) {
  std::string bytes = encode_sample_state({});
  bytes[8] = 2;
  try {
    decode_checkpoint(with_right_checksum(bytes));
    FAIL() << "it was read";
  } catch (const InputError& error) {
    EXPECT_EQ(dynamic_cast<const DamagedCheckpoint*>(&error), nullptr) << error.what();
  }
}

}  // namespace
}  // namespace tercet
