// Rounding makes a staircase, and so does a change point or floor(). Only rounding has its jumps at
// the places, or of the heights, that a binary format dictates.
#include "host/models/function/rounding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/models/function/jumps.hpp"

namespace tercet {
namespace {

// A step this small does no harm, in the log likelihood or in a parameter in units of its sd.
constexpr double tolerable_step = 0.01;

struct FloatFormat {
  std::string_view name;
  int bits;

  double spacing(double x) const { return std::ldexp(1.0, std::ilogb(x == 0 ? 1 : x) + 1 - bits); }
};
constexpr FloatFormat float32 = {"float32", 24};
constexpr std::array<FloatFormat, 3> float_formats = {float32, {"float16", 11}, {"bfloat16", 8}};

struct Rounding {
  std::string_view format;
  double step;
};

// How far x lies from a multiple of the step, in steps.
double off_multiple(double x, double step) { return std::abs(std::remainder(x, step)) / step; }

// The short format with this spacing at x. Whole numbers below 2,048 are likelier to be meant.
std::optional<Rounding> format_with(double step, double x) {
  for (const FloatFormat& format : float_formats) {
    if (format.spacing(x) == step && (step != 1 || format.bits == float32.bits))
      return Rounding{format.name, step};
  }
  return std::nullopt;
}

// Tells whether one jump along a parameter comes from rounding that parameter.
class Staircase {
 public:
  Staircase(const FunctionLine& line, const FunctionLine::Jump& jump)
      : line_(line),
        rise_(jump.rise),
        below_(line.position(jump.below)),
        above_(line.position(jump.above)),
        edge_((below_ + above_) / 2) {}

  // Looks for rounding with a step between these two sizes.
  std::optional<Rounding> rounding(double least, double most) const {
    // The transform itself jumps, from one number of a format to the next.
    if (const double gap = std::abs(above_ - below_); gap > 0x1p-30 * std::abs(edge_) + least / 64)
      return gap > least && off_multiple(below_, gap) == 0 ? format_with(gap, edge_) : std::nullopt;
    const double own = float32.spacing(edge_);
    for (int power = std::ilogb(least) + 1; power <= std::ilogb(std::max(most, own)); ++power) {
      const double step = std::ldexp(1.0, power);
      if (off_multiple(edge_ + step / 2, step) < near) {
        if (const std::optional<Rounding> found = to_nearest(step)) return found;
      } else if ((step < 1 || step == own) && off_multiple(edge_, step) > near &&
                 samples_a_parabola(step)) {
        // Other terms of a sum shift the edges.
        if (recurs_within(step)) return std::nullopt;
        return Rounding{float32.name, step};
      }
    }
    return own > least ? of_a_multiple() : std::nullopt;
  }

 private:
  // The tolerance on an edge, in steps. Rounding to float16 by way of float32 moves one by 2^-14.
  static constexpr double near = 0x1p-12;

  std::optional<double> rise_at(double steps, double step) const {
    return line_.rise_across(edge_ + steps * step, near * step);
  }

  // The edge is halfway between two multiples of the step.
  std::optional<Rounding> to_nearest(double step) const {
    const std::optional<Rounding> direct = format_with(step, edge_);
    // In float32(x + 2459000.0) the sum is rounded to a double first, which moves each edge by
    // 2^-30 of a step. round(4 x) leaves them exactly halfway.
    const bool is_of_sum = step < 1 && off_multiple(edge_ + step / 2, step) >
                                           0x1p-34 + 0x1p-49 * std::abs(edge_) / step;
    if (!direct && !is_of_sum) return std::nullopt;
    const auto jumps = [&](std::optional<double> rise) {
      return std::abs(rise.value_or(0)) > 0.005 * std::abs(rise_);
    };
    const std::optional<double> before = rise_at(-1, step);
    const std::optional<double> after = rise_at(1, step);
    const bool recurs =
        before || after ? jumps(before) || jumps(after) : step == float32.spacing(edge_);
    if (!recurs || jumps(rise_at(-0.5, step)) || jumps(rise_at(0.5, step))) return std::nullopt;
    if (recurs_within(step)) return std::nullopt;
    return direct.value_or(Rounding{float32.name, step});
  }

  // Steps of tenths or hours also recur at powers of two, and are told by their finer jumps.
  bool recurs_within(double step) const {
    return samples_a_parabola(step / 2) || samples_a_parabola(step / 3) ||
           samples_a_parabola(step / 5);
  }

  // Whether jumps recur at this step, and fall by the same amount from each to the next.
  bool samples_a_parabola(double step) const {
    std::vector<double> falls;
    const double own = above_ < below_ ? -rise_ : rise_;
    for (const int side : {1, -1}) {
      double last = own;
      for (int k = 1; k <= 2; ++k) {
        const std::optional<double> rise = rise_at(side * k, step);
        if (!rise) break;
        falls.push_back(side * (last - *rise));
        if (!(std::abs(falls.back() - falls.front()) < 0.1 * falls.front())) return false;
        last = *rise;
      }
    }
    return falls.size() >= 3;
  }

  // float32(c x) has steps of 2^-24 to 2^-23 of x, whatever c is.
  std::optional<Rounding> of_a_multiple() const {
    const std::optional<double> from = line_.coordinate(edge_ + 0x0.fcp-24 * std::abs(edge_));
    const std::optional<double> to = line_.coordinate(edge_ + 0x1.04p-23 * std::abs(edge_));
    if (!from || !to) return std::nullopt;
    const auto next = line_.find_jump(std::min(*from, *to), std::max(*from, *to));
    if (!next) return std::nullopt;
    const double step = line_.position(next->above) - edge_;
    if (!samples_a_parabola(step)) return std::nullopt;
    // A finer staircase recurs in this range too.
    const std::optional<double> start = line_.coordinate(edge_ + near * step);
    if (!start || line_.find_jump(std::min(*start, *from), std::max(*start, *from)))
      return std::nullopt;
    return Rounding{float32.name, step};
  }

  const FunctionLine& line_;
  double rise_;
  double below_;
  double above_;
  double edge_;
};

// Whether a jump is a few of float32's steps at the function's value, as in a sum of float32 terms.
std::optional<Rounding> rounding_of_value(const FunctionLine::Jump& jump) {
  const double step = float32.spacing(jump.level);
  const double rise = std::abs(jump.rise);
  if (step <= tolerable_step || rise > 4.5 * step || rise < step / 4) return std::nullopt;
  return off_multiple(rise, step / 2) < 1e-4 ? std::optional(Rounding{float32.name, step})
                                             : std::nullopt;
}

// Whether the highest values lie on a ladder that rounding explains.
std::optional<Rounding> rounding_of_values(std::vector<double> levels) {
  constexpr std::size_t most_levels = 12;
  std::erase_if(levels, [](double level) { return !is_possible(level); });
  std::ranges::sort(levels, std::greater());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  if (levels.size() < 3) return std::nullopt;
  std::vector<double> gaps(std::min(levels.size() - 1, most_levels));
  for (std::size_t k = 0; k < gaps.size(); ++k) gaps[k] = levels[k] - levels[k + 1];
  const double step = std::ranges::min(gaps);
  if (step <= tolerable_step ||
      std::ranges::any_of(gaps, [&](double gap) { return off_multiple(gap, step) > 1e-4; }))
    return std::nullopt;
  const double top = std::abs(levels[0]);
  if (step > 0x1p-25 * top && step < 0x1p-22 * top) return Rounding{float32.name, step};
  // A smooth function visits every rung, where the square of a whole number skips most.
  const auto rungs = std::ranges::count_if(gaps, [&](double gap) { return gap < 2.5 * step; });
  if (4 * rungs < 3 * std::ssize(gaps)) return std::nullopt;
  if (const auto found = format_with(step, top); found && off_multiple(top, step) == 0)
    return found;
  // A large constant was taken off afterwards.
  const bool is_binary = off_multiple(std::log2(step), 1) < 1e-6;
  if (is_binary && step < 0.3 && gaps.size() == most_levels) return Rounding{float32.name, step};
  return std::nullopt;
}

// Looks along the parameters, through the middle of the heaviest mode.
class RoundingSearch {
 public:
  RoundingSearch(const UserFunction& function, const Setup& setup, const Result& result)
      : function_(function),
        setup_(setup),
        result_(result),
        mode_(result.modes.front()),
        central_(central_draw()) {
    for (int i = 0; i < function.size(); ++i) {
      const Prior& prior = setup.parameters[i].prior;
      if (prior.is_free()) indices_.push_back(i);
      point_.push_back(prior.is_free() ? prior.value(coordinate(i, indices_.size() - 1, central_))
                                       : prior.center);
    }
  }

  // What is rounded too coarsely, and how.
  std::optional<std::pair<std::string, Rounding>> run() {
    std::optional<Rounding> of_value;
    std::optional<std::pair<std::string, Rounding>> coarse;
    for (const int free : most_at_risk()) {
      if (const std::optional<Rounding> found = along(free, of_value)) {
        coarse = {function_.names[indices_[free]], *found};
        break;
      }
    }
    // A rounded value jumps along every parameter, and so may pass for a rounded parameter.
    if (const std::optional<Rounding> ladder = rounding_of_values(values()))
      return std::pair("its value", *ladder);
    if (const double step = float32.spacing(result_.best_log_like);
        function_.is_single_precision() && step > tolerable_step)
      of_value = Rounding{float32.name, step};
    if (!coarse && of_value) coarse = {"its value", *of_value};
    return coarse;
  }

  u64 calls() const { return answers_.size(); }

  // Whether all are float32 numbers, and some need the last of its bits.
  bool answers_are_float32() const {
    const auto fits = [](double x) { return !is_possible(x) || x == static_cast<float>(x); };
    const auto fills = [](double x) { return off_multiple(x, 8 * float32.spacing(x)) > 0; };
    return std::ranges::all_of(answers_, fits) && std::ranges::any_of(answers_, fills);
  }

 private:
  double coordinate(int index, std::size_t free, i64 draw) const {
    return setup_.parameters[index].prior.natural(
        result_.sampled().parameter(static_cast<int>(free))[draw]);
  }

  bool has_weight(i64 draw) const {
    const std::span<const double> weights = result_.draws.weights();
    return weights.empty() || weights[draw] > 1e-6 * heaviest_;
  }

  i64 central_draw() const {
    const Draws& draws = result_.draws;
    std::vector<double> distances(draws.count());
    for (int i = 0; i < draws.dim(); ++i) {
      for (i64 k = 0; mode_.sd[i] > 0 && k < draws.count(); ++k)
        distances[k] += std::pow((draws.parameter(i)[k] - mode_.center[i]) / mode_.sd[i], 2);
    }
    for (i64 k = 0; k < draws.count(); ++k)
      distances[k] = has_weight(k) ? distances[k] : infinity();
    return std::ranges::min_element(distances) - distances.begin();
  }

  // Those furthest from zero in their own sds, and only so many as add about 1% to the calls.
  std::vector<int> most_at_risk() const {
    std::vector<int> order(indices_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int i) {
      return mode_.sd[i] > 0 ? std::abs(mode_.center[i]) / mode_.sd[i] : infinity();
    });
    order.resize(std::min<u64>({order.size(), 1 + result_.likelihood_calls / 1000, 64}));
    return order;
  }

  // Somewhat wider than the mode, which may lie within a single step.
  Interval span_of_mode(int free) const {
    const int index = indices_[free];
    const Prior& prior = setup_.parameters[index].prior;
    const std::span<const double> shown = result_.draws.parameter(free);
    Interval span = {infinity(), -infinity()};
    for (i64 k = 0; k < std::ssize(shown); ++k) {
      if (!has_weight(k) || std::abs(shown[k] - shown[central_]) > 3 * mode_.sd[free]) continue;
      const double x = coordinate(index, free, k);
      span = {std::min(span.low, x), std::max(span.high, x)};
    }
    const double margin = 0.15 * (span.high - span.low);
    return {std::max(span.low - margin, (span.low + prior.low) / 2),
            std::min(span.high + margin, (span.high + prior.high) / 2)};
  }

  std::optional<Rounding> along(int free, std::optional<Rounding>& of_value) {
    const auto [low, high] = span_of_mode(free);
    if (!(low < high)) return std::nullopt;
    const int index = indices_[free];
    const FunctionLine line(function_, point_, index, setup_.parameters[index].prior, answers_);
    const std::size_t first_answer = answers_.size();
    const std::optional<FunctionLine::Jump> jump = line.find_jump(low, high);
    const double width = std::abs(line.position(high) - line.position(low));
    if (!jump) {
      // All of the prior may lie within one step.
      const double step = float32.spacing(line.position(low));
      const auto [least, most] = std::ranges::minmax(std::span(answers_).subspan(first_answer));
      if (least == most && width > 0 && width < step) return Rounding{float32.name, step};
      return std::nullopt;
    }
    if (!of_value) of_value = rounding_of_value(*jump);
    if (!(width > 0 && width < infinity())) return std::nullopt;
    const double least = std::max(tolerable_step * mode_.sd[free], 1e-4 * width);
    const std::optional<Rounding> found = Staircase(line, *jump).rounding(least, width);
    if (found || !line.is_transformed()) return found;
    const FunctionLine of_quantile = line.before_transform();
    const auto before =
        Staircase(of_quantile, *jump).rounding(least / width * (high - low), high - low);
    if (!before) return std::nullopt;
    return Rounding{before->format, before->step * width / (high - low)};
  }

  std::vector<double> values() const {
    std::vector<double> all = answers_;
    if (const Draws& draws = result_.sampled(); draws.has(trait_log_like))
      std::ranges::copy(draws.trait(trait_log_like), std::back_inserter(all));
    return all;
  }

  const UserFunction& function_;
  const Setup& setup_;
  const Result& result_;
  const Mode& mode_;
  double heaviest_ =
      result_.draws.weights().empty() ? 0 : std::ranges::max(result_.draws.weights());
  i64 central_;
  std::vector<int> indices_;  // Of the free parameters, among all.
  std::vector<double> point_;
  std::vector<double> answers_;
};

}  // namespace

void judge_rounding(const UserFunction& function, const Setup& setup, Result& result) {
  RoundingSearch search(function, setup, result);
  const auto coarse = search.run();
  result.check_calls += search.calls();
  if (coarse) {
    const auto& [what, rounding] = *coarse;
    result.findings.push_back({Rule::function_rounding,
                               what,
                               rounding.step,
                               not_applicable,
                               {},
                               {std::string(rounding.format)}});
  } else if (function.is_single_precision() || search.answers_are_float32()) {
    result.notes.push_back(
        fmt::format("The function works in float32. {}", double_precision_advice));
  }
}

}  // namespace tercet
