#pragma once

#include "host/base/device.hpp"

namespace tercet {

// Runs every sort, reduction and other kernel of the statistics on small synthetic data, on
// `tested` and on the host. Throws DeviceError, which names the figures that differ.
void require_true_statistics(Device& tested);

}  // namespace tercet
