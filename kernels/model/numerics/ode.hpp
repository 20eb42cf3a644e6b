// Ordinary differential equations that are not stiff, by the pair of Dormand and Prince (1980).
#pragma once

#include "kernels/model/numerics/sensitivities.hpp"
#include "kernels/model/numerics/short_vector.hpp"

namespace tercet::model {

template <class Real>
struct OdeSolution {
  const Real* items;
  int times;
  int width;

  TERCET_HD Real operator()(Position time, Position k) const { return row(time)[k]; }

  // All variables at one time.
  TERCET_HD ArrayView<const Real> row(Position time) const {
    return {items + time.within(times) * width, width};
  }

  // One variable at all times.
  TERCET_HD auto column(Position k) const {
    return lazy(times, [*this, k](int time) { return (*this)({time, 0}, k); });
  }

  // Where it blew up, or ran out of steps. From then on the solution is NaN.
  TERCET_HD auto failed() const {
    const Real last = times > 0 ? items[(times - 1) * width] : Real(0.0);
    return !(fabs(plain(last)) < inf);
  }
};

namespace numerics {

// Each SIMD lane has its own steps. One that has arrived waits for the others, and stays as it is.
template <class T, int n, class Rate>
class DormandPrince {
  using Plain = decltype(plain(T()));

 public:
  T state[n];

  template <class Start>
  TERCET_HD DormandPrince(const Rate& rate, const Start& start, double time,
                          const Tolerance& limits)
      : rate_(rate), limits_(limits), time_(time), spare_steps_(limits.most_steps) {
    for (int i = 0; i < n; ++i) state[i] = element(start, i);
    rate_(Plain(time), state, slopes_[0]);
  }

  // What is left is cut into equal steps. So they stay the same when the parameters change a
  // little, and the tangents are the exact derivatives of the result.
  TERCET_HD void advance_to(double end) {
    const double span = end - time_;
    if (!has_begun_) step_ = span / 16;
    has_begun_ = has_begun_ || span > 0;
    spare_steps_ += 1.0;
    Plain left = span;
    for (;;) {
      const auto is_going = left > 0.0 && spare_steps_ > 0.0 && step_ > 1e-14 * span;
      if (in_all_lanes(!is_going)) break;
      const Plain parts = -floor(left / -minimum(step_, limits_.longest_step));
      const Plain h = left / maximum(parts, 1.0);
      T moved[n];
      const Plain excess = try_step(end - left, h, moved);
      const auto is_taken = is_going && excess <= 1.0;
      for (int i = 0; i < n; ++i) {
        state[i] = select(is_taken, moved[i], state[i]);
        slopes_[0][i] = select(is_taken, slopes_[6][i], slopes_[0][i]);
      }
      left = select(is_taken, left - h, left);
      // The error grows as h^5. A fourth root is near enough, and far quicker than a fifth.
      const Plain growth = select(excess < 400.0, minimum(0.9 / sqrt(sqrt(excess)), 5.0), 0.2);
      // A step that was cut short, to land on a time, says little about longer ones.
      const Plain next = select(growth == 5.0, maximum(h * growth, step_), h * growth);
      step_ = select(is_going, next, step_);
      spare_steps_ = select(is_going, spare_steps_ - 1.0, spare_steps_);
    }
    for (T& own : state) own = select(left > 0.0, inf - inf, own);
    spare_steps_ = select(left > 0.0, -inf, spare_steps_);
    time_ = end;
  }

 private:
  // Returns the largest ratio of an error to its tolerance, or NaN.
  TERCET_HD Plain try_step(const Plain& time, const Plain& h, T* moved) {
    constexpr double nodes[6] = {1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1};
    constexpr double weights[6][6] = {
        {1.0 / 5},
        {3.0 / 40, 9.0 / 40},
        {44.0 / 45, -56.0 / 15, 32.0 / 9},
        {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
        {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
        {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}};
    constexpr double errors[7] = {71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                  -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
    for (int stage = 0; stage < 6; ++stage) {
      for (int i = 0; i < n; ++i) {
        T sum = state[i];
        for (int j = 0; j <= stage; ++j) sum += (h * weights[stage][j]) * slopes_[j][i];
        moved[i] = sum;
      }
      rate_(time + h * nodes[stage], moved, slopes_[stage + 1]);
    }
    Plain worst = 0.0;
    for (int i = 0; i < n; ++i) {
      Plain error = 0.0;
      for (int j = 0; j < 7; ++j) error += errors[j] * plain(slopes_[j][i]);
      const Plain size = maximum(fabs(plain(state[i])), fabs(plain(moved[i])));
      const Plain excess = fabs(h * error) / (limits_.absolute + limits_.relative * size + 1e-300);
      worst = select(size < inf && excess < inf, maximum(worst, excess), inf);
    }
    return worst;
  }

  const Rate& rate_;
  Tolerance limits_;
  double time_;
  bool has_begun_ = false;
  Plain step_;
  Plain spare_steps_;
  T slopes_[7][n];
};

}  // namespace numerics

// The solution at the rising `times`, from the n values `start` at `start_time`.
// rate(t, y, dy, arguments...) sets the derivatives dy.
template <int n, class Context, class Rate, Vector Start, Vector Times, class... Arguments>
TERCET_HD auto solve_ode(Context& m, const Rate& rate, const Start& start, double start_time,
                         const Times& times, Tolerance limits, const Arguments&... arguments) {
  using Real = typename Context::Real;
  static_assert(__is_empty(Rate),
                "the function given to solve_ode() cannot capture anything. Write it as "
                "[](auto t, auto y, auto dy, auto a, auto b), and pass a and b after the times");
  static_assert(Constant<decltype(element(times, 0))>, "the times of solve_ode() must be data");
  require(start.size() == n, "solve_ode<n>() needs n starting values", 0);
  numerics::require_valid(limits);
  const auto items = m.array(n * times.size());
  const int count = items.size() / n;
  const auto solve = [&]<class T>(const T& /*zero*/, const auto& keep, const auto& first,
                                  const auto&... own) {
    const auto slopes_at = [&](const auto& time, T* state, T* slopes) {
      for (int i = 0; i < n; ++i) slopes[i] = 0.0;
      const ArrayView<const T> y = {state, n};
      const ArrayView<T> dy = {slopes, n};
      static_assert(
          requires { rate(time, y, dy, own...); },
          "the function given to solve_ode() must take t, y, dy and then each argument "
          "that follows the times. Declare them all auto");
      rate(time, y, dy, own...);
    };
    numerics::DormandPrince<T, n, decltype(slopes_at)> method(slopes_at, first, start_time, limits);
    for (int k = 0; k < count; ++k) {
      require(element(times, k) >= (k > 0 ? element(times, k - 1) : start_time),
              "the times of solve_ode() must rise, from its starting time on", 0);
      method.advance_to(element(times, k));
      for (int i = 0; i < n; ++i) keep(items[k * n + i], method.state[i]);
    }
  };
  numerics::differentiate<Real, numerics::width_for<Arguments...>(n)>(solve, start, arguments...);
  return OdeSolution<Real>{items.items, count, n};
}

template <int n, class Context, class Rate, Vector Start, Vector Times, class... Arguments>
TERCET_HD auto solve_ode(Context& m, const Rate& rate, const Start& start, double start_time,
                         const Times& times, const Arguments&... arguments) {
  return solve_ode<n>(m, rate, start, start_time, times, Tolerance{}, arguments...);
}

template <class Context, class Rate, class Item, int n, Vector Times, class... Rest>
TERCET_HD auto solve_ode(Context& m, const Rate& rate, const ShortVector<Item, n>& start,
                         double start_time, const Times& times, const Rest&... rest) {
  return solve_ode<n>(m, rate, start, start_time, times, rest...);
}

}  // namespace tercet::model
