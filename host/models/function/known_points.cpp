#include "host/models/function/known_points.hpp"

#include <algorithm>
#include <cmath>

#include "host/models/function/function_backend.hpp"

namespace tercet {
namespace {

struct KnownPoints {
  std::size_t size;            // Parameters, with the fixed ones.
  std::vector<double> points;  // [point][parameter], before any transform.
  std::vector<double> log_like;

  double at(std::size_t k, std::size_t i) const { return points[k * size + i]; }
};

// Where the samplers keep evaluated points. These names are part of the checkpoints' format.
struct StoredPoints {
  std::string_view record;  // Its name begins so.
  std::string_view points;
  std::string_view log_like;
  Space space;
  bool are_draws = false;  // Values of parameters, [parameter][point].
};
constexpr StoredPoints stored_points[] = {
    {"frugal", "quantiles", "log_like", Space::unit},
    {"descent", "live_points", "live_log_like", Space::unit},
    {"descent", "dead_points", "dead_log_like", Space::unit},
    {"importance", "points", "log_like", Space::unit},
    {"chains", "position", "log_like", Space::unconstrained},
    {"walkers", "position", "log_like", Space::natural},
    {"draws", "values", "log_like", Space::natural, true},
    {"rejection", "values", "log_like", Space::natural, true}};

void add_stored(Record& record, const StoredPoints& stored, const Setup& setup,
                KnownPoints& known) {
  constexpr std::size_t most_values = 1 << 16;
  const Record* points = record.find(stored.points);
  const Record* values = record.find(stored.log_like);
  if (!record.name.starts_with(stored.record) || points == nullptr || values == nullptr) return;
  const std::size_t count = values->reals.size();
  const std::size_t dim = setup.target.dim();
  if (points->reals.size() != count * dim) return;
  std::vector<double> point(known.size);
  for (std::size_t k = 0; k < count; k += 1 + count * dim / most_values) {
    bool is_valid = true;
    for (std::size_t i = 0, free = 0; i < known.size; ++i) {
      const Prior& prior = setup.parameters[i].prior;
      point[i] = prior.center;
      if (!prior.is_free()) continue;
      const double x = stored.are_draws ? prior.natural(points->reals[free * count + k])
                                        : points->reals[k * dim + free];
      ++free;
      point[i] = value_at(prior, stored.space, x);
      is_valid &= std::isfinite(point[i]) && (stored.space != Space::unit || (x > 0 && x < 1));
    }
    if (!is_valid) continue;
    known.points.insert(known.points.end(), point.begin(), point.end());
    known.log_like.push_back(values->reals[k]);
  }
}

void add_all_stored(Record& record, const Setup& setup, KnownPoints& known) {
  for (const StoredPoints& stored : stored_points) add_stored(record, stored, setup, known);
  for (Record& part : record.parts) add_all_stored(part, setup, known);
}

void pick_evenly(const std::vector<std::size_t>& from, std::size_t most,
                 std::vector<std::size_t>& picks) {
  const std::size_t count = std::min(most, from.size());
  for (std::size_t k = 0; k < count; ++k) picks.push_back(from[k * from.size() / count]);
}

// The best point, the posterior's bulk and its ends along each parameter, the unlikely points next
// to it, and a few others.
std::vector<std::size_t> pick_points(const KnownPoints& known, int dim, std::size_t budget) {
  const auto best = std::ranges::max_element(known.log_like);
  std::vector<std::size_t> bulk;
  std::vector<std::size_t> rest;
  // The log likelihood of a normal posterior lies chi^2 / 2 below its peak.
  const double lowest = *best - dim / 2.0 - 3 * std::sqrt(dim) - 3;
  for (std::size_t k = 0; k < known.log_like.size(); ++k)
    (known.log_like[k] >= lowest ? bulk : rest).push_back(k);
  std::vector<std::size_t> ends;
  std::vector<std::size_t> next_to = rest;
  for (std::size_t i = 0; i < known.size; ++i) {
    const auto [first, last] =
        std::ranges::minmax(bulk, {}, [&](std::size_t k) { return known.at(k, i); });
    ends.insert(ends.end(), {first, last});
    const double low = known.at(first, i);
    const double high = known.at(last, i);
    std::erase_if(next_to, [&](std::size_t k) {
      return std::abs(known.at(k, i) - (low + high) / 2) > 0.75 * (high - low);
    });
  }
  std::vector<std::size_t> cut_off = next_to;
  std::erase_if(cut_off, [&](std::size_t k) { return known.log_like[k] > lowest - 100; });
  std::vector<std::size_t> picks = {static_cast<std::size_t>(best - known.log_like.begin())};
  pick_evenly(bulk, budget / 2, picks);
  pick_evenly(ends, budget / 4, picks);
  pick_evenly(cut_off, budget / 4, picks);
  pick_evenly(next_to, budget / 8, picks);
  pick_evenly(rest, budget / 8, picks);
  return picks;
}

// Another batch, device or build may round differently.
bool is_same_value(double earlier, double now) {
  if (!std::isfinite(earlier)) return now == earlier;
  const bool is_single = earlier == static_cast<float>(earlier) && now == static_cast<float>(now);
  return std::abs(now - earlier) <= 1e-4 + (is_single ? 1e-6 : 1e-12) * std::abs(earlier);
}

}  // namespace

void CallSample::add(std::span<const double> point, double log_like) {
  if (!(log_like < infinity())) return;
  const std::size_t most = std::clamp<std::size_t>((1 << 16) / point.size(), 16, 2048);
  ++seen_;
  if (log_like_.size() < most) {
    points_.insert(points_.end(), point.begin(), point.end());
    log_like_.push_back(log_like);
  } else if (const u64 place = random_() % seen_; place < most) {
    std::ranges::copy(point, &points_[place * point.size()]);
    log_like_[place] = log_like;
  }
}

void CallSample::serialize(Fields& fields) {
  fields("points", points_);
  fields("log_like", log_like_);
  fields("seen", seen_);
}

bool has_same_values(const UserFunction& function, const Setup& setup, const CallSample& calls,
                     Record& stages) {
  KnownPoints known = {function.names.size(),
                       {calls.points().begin(), calls.points().end()},
                       {calls.log_like().begin(), calls.log_like().end()}};
  if (known.points.size() != known.log_like.size() * known.size) return false;
  add_all_stored(stages, setup, known);
  if (known.log_like.empty()) return true;
  i64 spent = 0;
  for (Record& stage : stages.parts) {
    if (const Record* count = stage.find("calls"); count != nullptr && !count->integers.empty())
      spent += count->integers[0];
  }
  const std::vector<std::size_t> picks =
      pick_points(known, setup.target.dim(), std::clamp<i64>(spent / 100, 32, 1024));
  std::vector<double> points;
  for (const std::size_t k : picks)
    std::copy_n(&known.points[k * known.size], known.size, std::back_inserter(points));
  if (function.transform) function.transform(points);
  std::vector<double> now(picks.size());
  function.evaluate(points, now, {});
  return std::ranges::equal(picks, now, is_same_value,
                            [&](std::size_t k) { return known.log_like[k]; });
}

bool has_same_gradient(const UserFunction& function, const Setup& setup, Record& stages) {
  constexpr std::size_t most_chains = 8;
  const std::size_t dim = setup.target.dim();
  for (Record& stage : stages.parts) {
    Record* chains = stage.find("chains");
    const Record* positions = chains != nullptr ? chains->find("position") : nullptr;
    const Record* gradients = chains != nullptr ? chains->find("gradient") : nullptr;
    if (positions == nullptr || gradients == nullptr) continue;
    const std::size_t count =
        std::min({positions->reals.size() / dim, gradients->reals.size() / dim, most_chains});
    if (count == 0) continue;
    Evaluations at(setup.target, Space::unconstrained, static_cast<int>(count));
    std::copy_n(positions->reals.begin(), count * dim, at.points.begin());
    at.run_on(*make_function_backend(function, setup.priors()));
    for (std::size_t i = 0; i < dim; ++i) {
      double size = 0;
      double change = 0;
      for (std::size_t k = i; k < count * dim; k += dim) {
        size += std::abs(gradients->reals[k]);
        change += std::abs(at.extras[k] - gradients->reals[k]);
      }
      if (change > 1e-3 * size + 1e-6) return false;
    }
  }
  return true;
}

}  // namespace tercet
