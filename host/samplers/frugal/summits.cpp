#include "host/samplers/frugal/summits.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/samplers/frugal/climber.hpp"

namespace tercet::frugal {
namespace {

constexpr std::size_t leads_per_group = 16;
constexpr std::size_t most_summits = 6;
constexpr std::array fractions_tested = {0.1, 0.3, 0.6};
// Apart from the rounds' streams, and from those of a nested run.
constexpr u32 first_climb_step = u32{4001} << 20;

// The posterior's density in scores, times Z.
double height_at(std::span<const double> score, double log_like) {
  return log_like - 0.5 * std::inner_product(score.begin(), score.end(), score.begin(), 0.0) -
         score.size() * half_log_two_pi;
}

int steps_per_stretch(int dim) { return 15 + 8 * dim; }
int most_stretches(int dim) { return 10 + 2 * dim; }

Bump summit_of(const Climber& climber, double log_z) {
  Bump bump = climber.bump();
  bump.share = std::exp(std::min(climber.height() + log_volume(bump) - log_z, 0.0));
  return bump;
}

double relative_weight(std::span<const double> score, double height, const Blend& blend,
                       double log_z) {
  return std::exp(height - height_at(score, blend.log_densities(score)[0]) - log_z);
}

class SummitSearch {
 public:
  SummitSearch(Journal& journal, const Bumps& fitted, double log_z)
      : journal_(journal),
        dim_(journal.context.dim()),
        fitted_(fitted),
        blend_(fitted, 0),
        log_z_(log_z) {}

  struct Outcome {
    std::size_t hills;
    bool found_more;
  };

  Outcome follow(std::span<const Lead> leads) {
    std::vector<Climber> climbers = behind_valleys(leads);
    const std::size_t hills = climbers.size();
    const std::size_t before = summits_.size();
    for (int stretch = 1; !climbers.empty() && !journal_.limit_reached(); ++stretch) {
      for (int step = 0; step < steps_per_stretch(dim_); ++step) climb(climbers);
      std::vector<Climber> going;
      for (Climber& climber : climbers) {
        const bool arrived = climber.end_stretch() || stretch == most_stretches(dim_);
        if (is_covered(climber)) continue;
        arrived ? add_summit(climber) : going.push_back(std::move(climber));
      }
      climbers = std::move(going);
    }
    return {hills, summits_.size() > before};
  }

  const Bumps& summits() const { return summits_; }

 private:
  // The hill-valley test (Ursem 1999): on one hill, no point between two is lower than both.
  std::vector<Climber> behind_valleys(std::span<const Lead> leads) const {
    std::vector<double> between;
    for (const Lead& lead : leads) {
      for (const double fraction : fractions_tested) {
        for (std::size_t i = 0; i < lead.better.size(); ++i)
          between.push_back(
              std::lerp(normal_cdf(lead.score[i]), normal_cdf(lead.better[i]), fraction));
      }
    }
    const std::vector<double> log_like = journal_.evaluate(between);
    std::vector<Climber> climbers;
    auto next = log_like.begin();
    for (const Lead& lead : leads) {
      if (!lead.better.empty()) {
        next += fractions_tested.size();
        if (*std::min_element(next - fractions_tested.size(), next) >= lead.log_like - 0.1)
          continue;
      }
      climbers.emplace_back(lead.score, height_at(lead.score, lead.log_like), lead.step);
    }
    return climbers;
  }

  void climb(std::vector<Climber>& climbers) {
    std::vector<double> trials;
    for (u32 k = 0; k < climbers.size(); ++k) {
      const auto trial =
          climbers[k].propose(Random(journal_.context.settings.seed, Purpose::walk, k, step_));
      trials.insert(trials.end(), trial.begin(), trial.end());
    }
    ++step_;
    const std::vector<double> log_like = journal_.evaluate(quantiles_of(trials));
    for (std::size_t k = 0; k < climbers.size(); ++k)
      climbers[k].tell(height_at(std::span(trials).subspan(k * dim_, dim_), log_like[k]));
  }

  double bulk_radius2() const { return dim_ + 3 * std::sqrt(2.0 * dim_); }

  // In the bulk of a bump, where its importance weight would be ordinary.
  bool is_covered(const Climber& climber) const {
    const auto place = climber.place();
    return nearest_radius2(fitted_, place) < bulk_radius2() &&
           relative_weight(place, climber.height(), blend_, log_z_) < 5;
  }

  void add_summit(const Climber& climber) {
    if (nearest_radius2(summits_, climber.place()) >= bulk_radius2())
      summits_.push_back(summit_of(climber, log_z_));
  }

  Journal& journal_;
  int dim_;
  const Bumps& fitted_;
  Blend blend_;
  double log_z_;
  u32 step_ = first_climb_step;
  Bumps summits_;
};

// The points' quantiles, in units of their sd along each axis.
std::vector<double> standardized(const Round& round, std::span<const int> order,
                                 std::vector<double>& sds) {
  const std::size_t dim = sds.size();
  std::vector<double> points(order.size() * dim);
  for (std::size_t i = 0; i < dim; ++i) {
    const double origin = normal_cdf(round.scores[order[0] * dim + i]);
    double sum = 0;
    double squares = 0;
    for (std::size_t k = 0; k < order.size(); ++k) {
      const double x = points[k * dim + i] = normal_cdf(round.scores[order[k] * dim + i]) - origin;
      sum += x / order.size();
      squares += x * x / order.size();
    }
    sds[i] = std::sqrt(std::max(squares - sum * sum, 1e-300));
    for (std::size_t k = 0; k < order.size(); ++k) points[k * dim + i] /= sds[i];
  }
  return points;
}

struct Link {
  double length2;
  std::size_t from;
  std::size_t to;
};

// Sorted along the first axis, so that a search can stop once that alone is too far.
class Neighbours {
 public:
  Neighbours(std::span<const double> points, std::size_t dim)
      : points_(points), dim_(dim), order_(points.size() / dim), places_(order_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](std::size_t k) { return points[k * dim]; });
    for (std::size_t place = 0; place < order_.size(); ++place) places_[order_[place]] = place;
  }

  // Among the points before `end`. It is the point itself if there is none. The search ends early
  // at a link that is short enough.
  Link nearest(std::size_t from, std::size_t end, double enough2 = 0) const {
    Link link = {infinity(), from, from};
    // Whether the search must go on past this place.
    const auto visit = [&](std::size_t place) {
      if (place >= order_.size()) return false;
      const std::size_t to = order_[place];
      const auto gap2 = [&](std::size_t i) {
        return std::pow(points_[from * dim_ + i] - points_[to * dim_ + i], 2);
      };
      double length2 = gap2(0);
      if (length2 >= link.length2) return false;
      for (std::size_t i = 1; i < dim_; ++i) length2 += gap2(i);
      if (length2 < link.length2 && to < end) link = {length2, from, to};
      return true;
    };
    // To both sides at once, since the better points may all lie on one.
    bool left = true;
    bool right = true;
    for (std::size_t step = 1; (left || right) && link.length2 > enough2; ++step) {
      left = left && visit(places_[from] - step);
      right = right && visit(places_[from] + step);
    }
    return link;
  }

 private:
  std::span<const double> points_;
  std::size_t dim_;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> places_;
};

}  // namespace

std::vector<Lead> find_leads(const Round& round, int considered, int most) {
  const std::size_t dim = round.scores.size() / round.size();
  std::vector<int> order(round.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int k) { return round.log_like[k] == -infinity(); });
  std::ranges::stable_sort(order, std::greater(), [&](int k) { return round.log_like[k]; });
  order.resize(std::min<std::size_t>(order.size(), considered));
  if (order.size() < 2) return {};
  std::vector<double> sds(dim);
  const std::vector<double> points = standardized(round, order, sds);

  const Neighbours neighbours(points, dim);
  std::vector<Link> links;  // The longest, in order.
  for (std::size_t k = 0; k < order.size(); ++k) {
    const Link link = neighbours.nearest(k, k, std::ssize(links) < most ? 0 : links.back().length2);
    links.insert(std::ranges::upper_bound(links, link.length2, std::greater(), &Link::length2),
                 link);
    if (std::ssize(links) > most) links.pop_back();
  }

  const auto score_of = [&](std::size_t rank) {
    const auto first = round.scores.begin() + order[rank] * dim;
    return std::vector(first, first + dim);
  };
  std::vector<Lead> leads;
  for (const Link& link : links) {
    Lead& lead =
        leads.emplace_back(Lead{score_of(link.from), round.log_like[order[link.from]], {}, {}});
    if (link.to != link.from) lead.better = score_of(link.to);
    const double spacing = std::sqrt(neighbours.nearest(link.from, order.size()).length2 / dim);
    for (std::size_t i = 0; i < dim; ++i) {
      const double slope = std::exp(0.5 * lead.score[i] * lead.score[i] + half_log_two_pi);
      lead.step.push_back(std::clamp(0.25 * spacing * sds[i] * slope, 1e-15, 0.25));
    }
  }
  return leads;
}

std::optional<Bumps> find_missed_summits(Journal& journal, std::span<const Lead> first,
                                         std::span<const Lead> late, const Bumps& fitted,
                                         double log_z) {
  SummitSearch search(journal, fitted, log_z);
  search.follow(late);
  for (bool is_promising = true; is_promising && !first.empty();) {
    const std::size_t count = std::min(leads_per_group, first.size());
    const auto [hills, found_more] = search.follow(first.first(count));
    first = first.subspan(count);
    if (search.summits().size() > most_summits || (found_more && first.empty()))
      return std::nullopt;
    is_promising = found_more || 2 * hills > count;
  }
  // A climber's idea of a summit's width is rough, the more so in many dimensions.
  const double least_share = 1e-6 * std::exp(-journal.context.dim());
  Bumps missed = search.summits();
  std::erase_if(missed, [&](const Bump& bump) { return !(bump.share > least_share); });
  return missed;
}

Ascent ascend(Journal& journal, const Lead& lead, double log_z) {
  const int dim = journal.context.dim();
  Climber climber(lead.score, height_at(lead.score, lead.log_like), lead.step);
  Ascent ascent;
  u32 step = first_climb_step;
  for (int stretch = 0; stretch < most_stretches(dim) && !journal.limit_reached(); ++stretch) {
    for (int k = 0; k < steps_per_stretch(dim); ++k) {
      const auto trial =
          climber.propose(Random(journal.context.settings.seed, Purpose::walk, ~u32{0}, step++));
      const double height = height_at(trial, journal.evaluate(quantiles_of(trial))[0]);
      if (height > climber.height()) {
        ascent.scores.insert(ascent.scores.end(), trial.begin(), trial.end());
        ascent.heights.push_back(height);
      }
      climber.tell(height);
    }
    if (climber.end_stretch()) break;
  }
  ascent.summit = summit_of(climber, log_z);
  return ascent;
}

double heaviest_on(const Ascent& ascent, const Bumps& fitted, double log_z) {
  const Blend blend(fitted, 0);
  const std::size_t dim = ascent.summit.center.size();
  double heaviest = 0;
  for (std::size_t k = 0; k < ascent.heights.size(); ++k) {
    const auto score = std::span(ascent.scores).subspan(k * dim, dim);
    heaviest = std::max(heaviest, relative_weight(score, ascent.heights[k], blend, log_z));
  }
  return heaviest;
}

}  // namespace tercet::frugal
