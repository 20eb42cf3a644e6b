#include "host/inference/search/climb.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/transport.hpp"

namespace tercet::search {
namespace {

double dot(const Point& a, const Point& b) {
  return inner_product(a.data(), b.data(), static_cast<int>(a.size()));
}

void add_multiple(Point& to, double factor, const Point& from) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

}  // namespace

Climb::Climb(Start start)
    : point(std::move(start.point)),
      scales_(std::move(start.scales)),
      direction_(point.size()),
      radius_(scales_.empty() ? 0.05 : 1) {
  scales_.resize(point.size(), 1);
}

Point Climb::trial() const {
  Point moved = point;
  for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += fraction_ * scales_[i] * direction_[i];
  return moved;
}

double Climb::narrowest() const {
  double variance = 1;
  for (const Pair& pair : memory_)
    variance = std::min(variance, pair.curvature / dot(pair.fall, pair.fall));
  return std::sqrt(variance);
}

Point Climb::widths() const {
  Point all = scales_;
  const double factor = narrowest();
  for (double& each : all) each *= factor;
  return all;
}

// The first guess at the inverse Hessian. With few parameters the memory holds all of it anyway.
Point Climb::diagonal() const {
  Point variances(point.size(), 1);
  for (std::size_t i = 0; i < point.size() && point.size() > 16 && memory_.size() >= 6; ++i) {
    double steps2 = 1e-200;
    double falls2 = 1e-100;
    for (const Pair& pair : memory_) {
      steps2 += pair.step[i] * pair.step[i] / pair.curvature;
      falls2 += pair.fall[i] * pair.fall[i] / pair.curvature;
    }
    variances[i] = std::sqrt(steps2 / falls2);
  }
  const Pair& last = memory_.back();
  double curvature = 0;
  for (std::size_t i = 0; i < point.size(); ++i)
    curvature += variances[i] * last.fall[i] * last.fall[i];
  for (double& each : variances) each *= last.curvature / curvature;
  return variances;
}

void Climb::aim() {
  direction_ = gradient_;
  std::vector<double> weights(memory_.size());
  for (std::size_t k = memory_.size(); k-- > 0;) {
    weights[k] = dot(memory_[k].step, direction_) / memory_[k].curvature;
    add_multiple(direction_, -weights[k], memory_[k].fall);
  }
  if (!memory_.empty()) {
    const Point variances = diagonal();
    for (std::size_t i = 0; i < variances.size(); ++i) direction_[i] *= variances[i];
  }
  for (std::size_t k = 0; k < memory_.size(); ++k) {
    add_multiple(direction_, weights[k] - dot(memory_[k].fall, direction_) / memory_[k].curvature,
                 memory_[k].step);
  }
  const double to_radius = radius_ / std::sqrt(dot(direction_, direction_) + 1e-300);
  fraction_ = memory_.empty() ? to_radius : std::min(1.0, to_radius);
}

// To the top of the parabola that the trial implies.
bool Climb::shorten(double trial_value) {
  const double expected = fraction_ * dot(gradient_, direction_);
  const double top = 0.5 * expected / (expected + value - trial_value);
  fraction_ *= trial_value > -infinity() ? std::clamp(top, 0.03, 0.5) : 0.25;
  if (++failures_ < 10 && expected > 2e-3) return true;
  if (memory_.empty() || expected <= 2e-3 || std::exchange(has_restarted_, true)) return false;
  memory_.clear();
  failures_ = 0;
  aim();
  return true;
}

bool Climb::tell(double trial_value, std::span<const double> trial_gradient, int most_steps) {
  const std::size_t dim = point.size();
  if (steps > 0) pace += 0.25 * (std::max(0.0, trial_value - value) - pace);
  if (trial_value == -infinity()) step_at_wall_ = steps;
  is_blocked = steps - step_at_wall_ < 3;
  if (steps > 0 && !(trial_value > value)) return shorten(trial_value);
  Point gradient(dim);
  for (std::size_t i = 0; i < dim; ++i) gradient[i] = scales_[i] * trial_gradient[i];
  const double gain = trial_value - value;
  if (steps > 0) {
    Pair pair = {Point(dim), gradient_, 0};
    add_multiple(pair.step, fraction_, direction_);
    add_multiple(pair.fall, -1, gradient);
    pair.curvature = dot(pair.step, pair.fall);
    const double length = std::sqrt(dot(pair.step, pair.step));
    radius_ = failures_ == 0 ? std::max(radius_, 3 * length) : 2 * length;
    if (pair.curvature > 1e-10 * length * std::sqrt(dot(pair.fall, pair.fall))) {
      memory_.push_back(std::move(pair));
    } else {
      memory_.clear();  // The slope steepens, so the next step is a full radius.
    }
    if (memory_.size() > (dim > 200 ? 12 : 8 + 2 * std::min<std::size_t>(dim, 32)))
      memory_.pop_front();
  }
  point = trial();
  value = trial_value;
  gradient_ = std::move(gradient);
  failures_ = 0;
  if (++steps >= next_on_path_) {
    path.push_back(point);
    next_on_path_ = 1 + steps * 4 / 3;
  }
  aim();
  quiet_steps_ =
      gain < 0.01 && fraction_ * dot(gradient_, direction_) < 0.01 ? quiet_steps_ + 1 : 0;
  is_cut_short = steps >= most_steps;
  return value > -infinity() && dot(gradient_, direction_) > 0 && !is_cut_short &&
         quiet_steps_ < 2 + std::min<int>(dim / 4, 8) && dot(point, point) < 1e200;
}

void Climb::run(Landscape& landscape, std::span<Climb> climbs,
                const std::function<bool(const Climb&)>& ends) {
  const int dim = landscape.dim();
  const int most_steps =
      landscape.has_gradient() ? std::min(150 + 20 * dim, 800) : 60 + std::min(10 * dim, 340);
  std::vector<Climb*> open;
  for (Climb& climb : climbs) open.push_back(&climb);
  while (!open.empty()) {
    std::vector<double> trials;
    std::vector<double> steps;
    for (const Climb* climb : open) {
      append(trials, climb->trial());
      if (landscape.has_gradient()) continue;
      for (int i = 0; const double width : climb->widths())
        steps.push_back(std::max(1e-4 * width, 1e-14 * (1 + std::abs(climb->point[i++]))));
    }
    const Slopes found = landscape.slopes(trials, steps);
    std::vector<char> goes_on(open.size());
    const auto tell = [&](int k) {
      Climb& climb = *open[k];
      const bool is_moving =
          climb.tell(found.values[k], row_of(found.gradients, k, dim), most_steps);
      climb.was_ended = is_moving && climb.failures_ == 0 && ends(climb);
      goes_on[k] = static_cast<char>(is_moving && !climb.was_ended);
    };
    for (int k = 0; k < std::ssize(open); ++k) tell(k);
    auto next = goes_on.begin();
    std::erase_if(open, [&](const Climb* /*climb*/) { return *next++ == 0; });
  }
}

}  // namespace tercet::search
