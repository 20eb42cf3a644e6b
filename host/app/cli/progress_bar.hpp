#pragma once

#include <string_view>

#include "host/base/stopwatch.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

// On standard error, if that is a terminal and the work takes long enough to notice.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  Progress callback();
  void clear();

 private:
  void draw(std::string_view stage, double fraction);

  Stopwatch clock_;
  double drawn_at_ = 0;
};

}  // namespace tercet
