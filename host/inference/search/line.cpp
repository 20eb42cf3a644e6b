#include "host/inference/search/line.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/particles.hpp"

namespace tercet::search {

Line::Line(Landscape& landscape, Point natural, int i, int count, bool is_rugged)
    : landscape_(landscape),
      natural_(std::move(natural)),
      i_(i),
      count_(count),
      stream_(landscape.new_stream()) {
  if (!is_rugged) return;
  track_ = Track(landscape, natural_, i);
  find_loose_companions();
  for (int j = 0; j < landscape.dim(); ++j) {
    if (j != i && std::ranges::count(loose_, j) == 0) others_.push_back(j);
  }
}

// Away from the peaks, redrawing a loose one leaves the quartiles of the likelihood as they were.
void Line::find_loose_companions() {
  const int dim = landscape_.dim();
  const int count = landscape_.is_frugal() ? 32 : 256;
  std::vector<double> plain;
  for (int k = 0; k < count; ++k) add_point(static_cast<int>(i64{k} * count_ / count), 0, plain);
  const auto quartiles_of = [&](const std::vector<double>& points) {
    std::vector<double> values = landscape_.log_likes(points);
    std::erase(values, -infinity());
    if (values.empty()) return std::pair(-infinity(), -infinity());
    return std::pair(quantile_of(values, 0.25), quantile_of(values, 0.75));
  };
  const auto [low, high] = quartiles_of(plain);
  const u64 stream = landscape_.new_stream();
  for (int j = 0; j < dim; ++j) {
    if (j == i_) continue;
    std::vector<double> points = plain;
    Random random(stream, Purpose::search, j, 0);
    for (int k = 0; k < count; ++k)
      points[k * dim + j] = landscape_.priors[j].from_unit(random.uniform());
    const auto [own_low, own_high] = quartiles_of(points);
    if (std::max(std::abs(own_low - low), std::abs(own_high - high)) < 0.75 * (high - low))
      loose_.push_back(j);
  }
}

void Line::add_point(int stratum, int attempt, std::vector<double>& points) const {
  constexpr double reach = 4;  // In strata.
  append(points, natural_);
  double* point = &points[points.size() - natural_.size()];
  Random random(stream_, Purpose::search, stratum, attempt);
  const double first = attempt == 0 ? stratum : std::max(0.0, stratum - reach);
  const double last = std::min<double>(count_, stratum + 1 + (attempt == 0 ? 0 : reach));
  const double quantile = (first + (last - first) * random.uniform()) / count_;
  point[i_] = landscape_.priors[i_].from_unit(quantile);
  track_.follow(quantile, point);
  const auto redraw = [&](int j) { point[j] = landscape_.priors[j].from_unit(random.uniform()); };
  const int turn = (stratum + attempt) % 4;
  if (turn != 0) std::ranges::for_each(loose_, redraw);
  if (!others_.empty() && (turn == 1 || (turn == 3 && loose_.empty())))
    redraw(others_[random.below(static_cast<int>(others_.size()))]);
}

std::vector<double> Line::log_likes() const {
  constexpr int per_batch = 1 << 15;
  std::vector<double> all;
  for (int first = 0; first < count_; first += per_batch) {
    std::vector<double> points;
    for (int k = first; k < std::min(count_, first + per_batch); ++k) add_point(k, 0, points);
    append(all, landscape_.log_likes(points));
  }
  return all;
}

Point Line::unconstrained(int stratum) const {
  Point point;
  add_point(stratum, 0, point);
  return landscape_.unconstrained_of(point);
}

std::vector<Point> Line::polished(std::span<const std::size_t> strata, int tries,
                                  std::size_t most) const {
  if (strata.empty()) return {};
  std::vector<double> points;
  for (const std::size_t stratum : strata) {
    for (int attempt = 0; attempt < tries; ++attempt)
      add_point(static_cast<int>(stratum), attempt, points);
  }
  std::vector<double> values = landscape_.log_likes(points);
  for (auto first = values.begin(); first != values.end(); first += tries) {
    const auto best = std::max_element(first, first + tries);
    std::fill(first, best, -infinity());
    std::fill(best + 1, first + tries, -infinity());
  }
  std::vector<Point> best;
  for (const std::size_t k : highest(values, most))
    best.push_back(landscape_.unconstrained_of(row_of(points, k, natural_.size())));
  return best;
}

}  // namespace tercet::search
