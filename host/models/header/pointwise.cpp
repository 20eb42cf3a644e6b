#include "host/models/header/pointwise.hpp"

#include <algorithm>
#include <map>

#include "kernels/model/recording.hpp"

namespace tercet {
namespace {

struct Observed {
  std::vector<double> log_likes;
  std::vector<int> lines;
};

Observed observe_at(const UserModel& model, const std::vector<double>& latents) {
  const model::Layout& layout = model.declaration().layout;
  std::vector<double> outputs(layout.outputs);
  Observed observed;
  const auto resize = [&](i64 count) {
    observed.log_likes.resize(count);
    observed.lines.resize(count);
  };
  resize(layout.observations);
  for (;;) {
    model::Observations sink = {observed.log_likes.data(), observed.lines.data(),
                                std::ssize(observed.lines)};
    model.replay(latents.data(), outputs.data(), &sink);
    resize(sink.count);
    if (sink.count <= sink.capacity) return observed;
  }
}

std::map<int, i64> count_by_line(const std::vector<int>& lines) {
  std::map<int, i64> counts;
  for (const int line : lines) ++counts[line];
  return counts;
}

}  // namespace

PointwiseLikelihood::PointwiseLikelihood(const UserModel& model, std::size_t draws,
                                         const std::function<Latents(std::size_t)>& latents_of)
    : model_(model) {
  if (draws == 0) return;
  const std::vector<int> first = observe_at(model, latents_of(0)).lines;
  size_ = first.size();
  if (model.fitness() == Fitness::lanes) return;  // It cannot branch.
  const std::map<int, i64> first_counts = count_by_line(first);
  bool total_varies = false;
  for (std::size_t draw = 1; draw < draws; ++draw) {
    const std::vector<int> lines = observe_at(model, latents_of(draw)).lines;
    if (lines == first) continue;
    total_varies = total_varies || lines.size() != first.size();
    std::map<int, i64> surplus = first_counts;
    for (const int line : lines) --surplus[line];
    for (const auto& [line, count] : surplus) {
      if (count != 0) varying_lines_.insert(line);
    }
  }
  if (total_varies) {
    size_ =
        1 + std::ranges::count_if(first, [&](int line) { return !varying_lines_.contains(line); });
  } else {
    varying_lines_.clear();  // Rows only change sides, as at a change point.
  }
}

void PointwiseLikelihood::fill(const Latents& latents, double* values) const {
  const Observed observed = observe_at(model_, latents);
  std::fill_n(values, size_, 0.0);
  std::size_t next = 0;
  for (std::size_t k = 0; size_ > 0 && k < observed.lines.size(); ++k) {
    const std::size_t column = varying_lines_.contains(observed.lines[k]) ? size_ : next++;
    values[std::min(column, size_ - 1)] += observed.log_likes[k];
  }
}

}  // namespace tercet
