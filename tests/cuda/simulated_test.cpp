// The simulated device must catch what a card would let pass, or the tests on it prove little.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "cuda/simulated/fibers.hpp"
#include "cuda/simulated/simulated_gpu.hpp"
#include "host/base/buffer.hpp"
#include "kernels/hamiltonian/adaptation.hpp"
#include "kernels/stepping/report.hpp"

namespace tercet {
namespace {

TEST(SimulatedGpu, FaultsWhenTheHostReadsItsMemory) {
  const auto gpu = simulated_gpu();
  const Buffer<double> values(*gpu, std::vector{1.0, 2.0});
  EXPECT_EQ(values.read(1), 2);
  EXPECT_DEATH(static_cast<void>(*static_cast<const volatile double*>(values.data())), "");
}

TEST(SimulatedGpu, HandsOutNanEvenWhereABufferWasBefore) {
  const auto gpu = simulated_gpu();
  for (int round = 0; round < 2; ++round) {
    Buffer<double> values(*gpu, 10);
    for (const double value : values.download()) EXPECT_TRUE(std::isnan(value));
    values.clear();
  }
}

TEST(SimulatedGpu, RefusesAKernelThatHoldsAHostPointer) {
#ifndef TERCET_CLEARS_PADDING
  GTEST_SKIP() << "this compiler cannot tell a kernel's padding from its data";
#endif
  const auto gpu = simulated_gpu();
  const std::vector<double> on_host(4);
  Buffer<double> copy(*gpu, 4);
  EXPECT_THROW(gpu->for_each(4, CopyRows{on_host.data(), copy.data(), 4, 1}), std::logic_error);
}

TEST(SimulatedGpu, EndsTheProgramAfterAWritePastABuffer) {
  const auto overrun = [] {
    const auto gpu = simulated_gpu();
    const Buffer<double> from(*gpu, std::vector(5, 1.0));
    Buffer<double> to(*gpu, 4);
    gpu->for_each(5, CopyRows{from.data(), to.data(), 5, 1});
  };
  EXPECT_DEATH(overrun(), "past the end of a buffer");
}

struct UnlistedKernel {
  void operator()(i64 /*index*/) const {}
};

TEST(SimulatedGpu, RefusesAKernelThatACardWouldLack) {
  EXPECT_THROW(simulated_gpu()->for_each(1, UnlistedKernel{}), std::logic_error);
}

TEST(SimulatedGpu, CountsItsTraffic) {
  const auto gpu = simulated_gpu();
  const Buffer<double> from(*gpu, std::vector(6, 1.0));
  Buffer<double> to(*gpu, 12);
  const auto graph = gpu->record([&] {
    for (int k = 0; k < 3; ++k) gpu->for_each(12, CopyRows{from.data(), to.data(), 3, 2});
  });
  EXPECT_TRUE(std::isnan(to.read(11)));
  graph->replay();
  EXPECT_EQ(to.download(), std::vector(12, 1.0));
  const Traffic& traffic = gpu->traffic();
  EXPECT_EQ(traffic.launches, 1U);
  EXPECT_EQ(traffic.synchronizations, 2U);
  EXPECT_EQ(traffic.bytes_to_device, 6 * sizeof(double));
  EXPECT_EQ(traffic.bytes_to_host, 13 * sizeof(double));
}

TEST(SimulatedGpu, GivesBackItsSparesBeforeItIsFull) {
  SimulationOptions options;
  options.card.memory_bytes = 10 << 20;
  const auto gpu = simulated_gpu(options);
  for (const i64 bytes : {6 << 20, 7 << 20}) EXPECT_NO_THROW(Buffer<char>(*gpu, bytes));
  const Buffer<char> held(*gpu, 6 << 20);
  EXPECT_THROW(Buffer<char>(*gpu, 6 << 20), DeviceError);
}

// The driver reserves a kernel's stack for every thread that the card can hold.
TEST(SimulatedGpu, CountsLocalMemoryAgainstFreeMemory) {
  const auto launch = [](std::size_t local_bytes, i64 bytes_held) {
    const auto gpu = simulated_gpu({.local_bytes = local_bytes});
    const Buffer<char> held(*gpu, bytes_held);
    Buffer<LaunchReport> report(*gpu, std::vector<LaunchReport>(1));
    gpu->for_each(1, CloseRound{report.data(), 1});
  };
  const Card card = simulated_card();
  const std::size_t all =
      card.memory_bytes / card.multiprocessors / card.threads_per_multiprocessor;
  EXPECT_NO_THROW(launch(all - 16, 0));
  EXPECT_THROW(launch(all - 16, 16 << 20), DeviceError);
  EXPECT_THROW(launch(223'000, 0), DeviceError);
}

TEST(Fibers, ShowAMissingBarrier) {
  simulated::Fibers fibers;
  const simulated::Team team = {&fibers, 8};
  const auto sum_of_neighbours = [&](bool waits) {
    std::array<double, 8> written = {};
    double total = 0;
    fibers.run(8, [&] {
      written[team.rank()] = 1;
      if (waits) team.barrier();
      total = team.sum(written[(team.rank() + 1) % 8]);
    });
    return total;
  };
  EXPECT_EQ(sum_of_neighbours(true), 8);
  EXPECT_LT(sum_of_neighbours(false), 8);
  const auto part_waits = [&] {
    if (team.rank() == 3) team.barrier();
  };
  EXPECT_THROW(fibers.run(8, part_waits), std::logic_error);
}

}  // namespace
}  // namespace tercet
