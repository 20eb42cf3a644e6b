#include "host/app/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace tercet {

void ProgressBar::clear() {
  if (std::exchange(drawn_at_, 0) > 0) std::fputs("\r\033[K", stderr);
}

Progress ProgressBar::callback() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [this](std::string_view stage, double fraction) { draw(stage, fraction); };
}

void ProgressBar::draw(std::string_view stage, double fraction) {
  const double now = clock_.seconds();
  if (now < drawn_at_ + 0.1) return;
  drawn_at_ = now;
  constexpr int width = 30;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const auto filled = static_cast<int>(width * fraction);
  fmt::print(stderr, "\r{:<20} [{:#<{}}{:-<{}}] {:3.0f}%  {:.1f} s\033[K", stage, "", filled, "",
             width - filled, 100 * fraction, now);
}

}  // namespace tercet
