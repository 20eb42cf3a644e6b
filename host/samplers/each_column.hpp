#pragma once

#include <functional>

#include "host/samplers/context.hpp"

namespace tercet {

// Runs a task for each of `count` columns as long as those of the draws, and gives it the device to
// work on. A CPU's threads take a column each, unless too few long ones would leave some idle.
inline void for_each_column(RunContext& context, const Draws& draws, int count,
                            const std::function<void(Device&, int)>& task) {
  constexpr i64 fewest_shared_draws = 1 << 19;
  const bool is_plain = &draws.device() == &host_device();
  Device& device = is_plain && context.device().is_host() ? context.device() : draws.device();
  const auto run = [&](int i) {
    context.check_interrupt();
    task(device, i);
  };
  if (!device.is_host()) return device.share(count, run);
  const int alone = count - (draws.count() < fewest_shared_draws ? 0 : count % context.pool.size());
  context.pool.for_each(alone, run);
  for (int i = alone; i < count; ++i) run(i);
}

}  // namespace tercet
