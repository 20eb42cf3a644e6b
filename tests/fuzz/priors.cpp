// Sources: host/base/prior_text.cpp
// The text of --prior. Anything but InputError is a fault.
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "host/base/input_error.hpp"
#include "host/base/prior_text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace tercet;
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  for (const Interval domain : {Interval{-infinity(), infinity()}, {0, infinity()}, {0, 1}}) {
    try {
      const Prior prior = parse_prior(text, {"x", uniform(0, 1), domain});
      if (std::isnan(prior.log_norm + prior.center + prior.scale) || format_prior(prior).empty())
        std::abort();
    } catch (const InputError&) {
      // A refusal is a right answer.
    }
  }
  return 0;
}
