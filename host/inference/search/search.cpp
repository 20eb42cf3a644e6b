#include "host/inference/search/search.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/refuse.hpp"
#include "host/inference/search/maxima.hpp"

namespace tercet::search {
namespace {

constexpr int fewest_rounds = 2;
constexpr int most_rounds = 10;

// The size of a round. Where calls are cheap, it follows their nominal time.
struct Effort {
  Effort(const RunContext& context, int factor) {
    const Target& target = context.target;
    const double dim = target.dim();
    const bool is_frugal = context.settings.frugal.value_or(false);
    // The model of a survey or of a smooth problem has been fitted many times before.
    const double seconds = is_frugal ? 0
                                     : factor * (context.settings.is_survey || target.smooth
                                                     ? 2e-4
                                                     : 2e-3 * std::min(dim, 10.0));
    const double calls = seconds / target.nominal_seconds(false);
    const auto size = [&](double least, double share, double most) {
      return 64 * static_cast<int>(
                      std::ceil(std::clamp(share * calls, least, std::max(least, most)) / 64));
    };
    const bool is_light = context.settings.is_survey || target.smooth || dim > 300;
    prior_draws = size(is_light ? 512 : factor * (dim < 6 ? 2560 : 4608), 0.6, 65536);
    // With a slow function, the others fill the gaps in the first climbs' batches.
    first_draws = is_frugal ? std::min(prior_draws, 1024) : prior_draws;
    // The more parameters there are, the less a surprise says, and the more a run costs anyway.
    probed =
        std::min(prior_draws,
                 size(is_light ? 64 : std::clamp(12 * dim * dim - 200, 64.0, 3072.0), 0.1, 16384));
    zoom = size(is_light ? 64 : std::min(8 * dim * dim, 1024.0), 0.05, 2048);
    scan = {size(64, 0.3 / dim, 1024), is_frugal ? 2048 : 1 << 17, is_frugal ? 1 << 19 : 1 << 22,
            size(std::max(256.0, 2048 / dim), 1, 1 << 16)};
    if (dim > 300) scan.usual = 8;
    swaps = size(16 * std::min(dim, 32.0), 0.1, 2048);
    const double calls_per_climb =
        (20 + 2 * std::min(dim, 100.0)) * (target.has_gradient ? 3 : dim + 1);
    climbs = static_cast<int>(std::clamp(calls / calls_per_climb, is_light ? 4.0 : 12.0, 64.0));
    budget = std::max(500 * calls, 8000 + dim * (1500 + 200 * dim));
  }

  int prior_draws;
  int first_draws;
  int probed;
  int zoom;
  ScanSizes scan;
  int swaps;
  int climbs;
  double budget;  // Of calls, after which only a mode of some weight prolongs the search.
};

class Search {
 public:
  Search(CallLog& log, int effort)
      : landscape_(log), context_(log.context), effort_(context_, effort) {}

  ModeSearch run() {
    for (bool goes_on = true; goes_on; ++found_.rounds) {
      context_.report("searching for modes", 1.0 * found_.rounds / (found_.rounds + 1));
      const double before = maxima_.log_mass();
      const bool is_rugged = search_round();
      const double gain = maxima_.log_mass() - before;
      // A mode that only one climb has reached may have a rival that none has.
      const bool is_lonely = !is_rugged && maxima_.best().hits < 2 &&
                             maxima_.best().candidate.misfit < landscape_.dim() &&
                             found_.rounds < 3;
      found_.is_complete = !(gain > (is_rugged ? 0.05 : 2e-3));
      const bool has_calls = landscape_.log.calls() < effort_.budget || is_rugged || gain > 0.01;
      goes_on =
          !landscape_.is_stopped() && found_.rounds + 1 < most_rounds &&
          (found_.rounds + 1 < fewest_rounds || ((!found_.is_complete || is_lonely) && has_calls));
    }
    return summarize();
  }

 private:
  // The best draws, and as many as they come.
  Starts plain_starts(const PriorDraws& draws, std::size_t count) const {
    std::vector<std::size_t> picks = highest(draws.log_likes, (count + 1) / 2);
    for (std::size_t k = 0; k < std::min(count / 2, draws.log_likes.size()); ++k)
      picks.push_back(k);
    Starts starts;
    for (const std::size_t k : picks)
      starts.push_back({landscape_.unconstrained_of(row_of(draws.points, k, landscape_.dim()))});
    return starts;
  }

  void find_first_maxima() {
    const PriorDraws draws = draw_from_prior(effort_.first_draws);
    const Starts starts = plain_starts(draws, effort_.climbs);
    maxima_.climb_from(starts);
    if (maxima_.all().empty()) add_unclimbed(starts[0].point);
    add_floor(draws);
    unexamined_ = draws;
  }

  // Says whether some coordinate is rugged.
  bool search_round() {
    maxima_.round = found_.rounds;
    // Only one more round is certain.
    landscape_.most_spare_draws =
        landscape_.is_frugal() && found_.rounds == 0 ? effort_.prior_draws : 0;
    if (found_.rounds == 0) find_first_maxima();
    PriorDraws draws = std::exchange(unexamined_, {});
    if (const int wanted = effort_.prior_draws - (found_.rounds == 0 ? effort_.first_draws : 0);
        wanted > 0) {
      const PriorDraws more = draw_from_prior(wanted);
      append(draws.points, more.points);
      append(draws.log_likes, more.log_likes);
    }
    Starts starts = plain_starts(draws, found_.rounds == 0 ? 0 : effort_.climbs / 3);
    const auto add = [&](const Starts& more) {
      starts.insert(starts.end(), more.begin(), more.end());
    };
    add(find_surprises(landscape_, draws, maxima_.heaviest(), effort_.probed, effort_.climbs));
    // Later rounds look about the next heaviest maxima too.
    const Maximum& next = maxima_.all()[found_.rounds % maxima_.all().size()];
    if (found_.rounds == 0 || !landscape_.is_frugal())
      add(zoom_in(landscape_, maxima_.best(), effort_.zoom));
    if (&next != &maxima_.best() && maxima_.is_notable(next))
      add(zoom_in(landscape_, next, effort_.zoom));
    maxima_.climb_from(std::move(starts));
    const bool is_rugged = scan_while_gaining(maxima_);
    reorder_while_gaining();
    add_copies();
    return is_rugged;
  }

  // While a scan finds a far better mode, as of one planet after another, the next starts there.
  // Says whether some coordinate is rugged.
  bool scan_while_gaining(Maxima& maxima) {
    bool is_rugged = false;
    double before = -infinity();
    for (int pass = 0;
         pass < 8 && maxima.best().candidate.log_mass > before + 2 && (pass == 0 || is_rugged);
         ++pass) {
      before = maxima.best().candidate.log_mass;
      Scanned scanned = scan_coordinates(landscape_, Maximum(maxima.best()), effort_.scan);
      is_rugged = !scanned.rugged.empty();
      rugged_.merge(scanned.rugged);
      maxima.climb_from(std::move(scanned.starts));
    }
    return is_rugged;
  }

  // Each start is scanned on its own, since it lies below the best mode until it finds a peak.
  void reorder_while_gaining() {
    while (!rugged_.empty() && landscape_.dim() <= 100 && !landscape_.is_stopped() &&
           maxima_.best().candidate.log_mass > reordered_log_mass_ + 0.5) {
      reordered_log_mass_ = maxima_.best().candidate.log_mass;
      for (const Start& start :
           hand_over_peaks(landscape_, Maximum(maxima_.best()), rugged_, effort_.swaps)) {
        Maxima own(landscape_);
        own.climb_from({start});
        if (own.all().empty()) continue;
        scan_while_gaining(own);
        Starts peaks;
        for (const Maximum& each : own.all()) {
          if (maxima_.is_notable(each)) peaks.push_back({each.top, each.widths});
        }
        maxima_.climb_from(std::move(peaks));
      }
    }
  }

  // More of them, if none is known and few are possible.
  PriorDraws draw_from_prior(int least) {
    const int dim = landscape_.dim();
    const i64 most = std::clamp<i64>(2 / context_.target.nominal_seconds(false), 1 << 15,
                                     landscape_.is_frugal() ? 1 << 15 : 1 << 23);
    const bool is_first = maxima_.all().empty();
    PriorDraws draws;
    i64 made = 0;
    do {
      const PriorDraws more = landscape_.prior_draws(
          static_cast<int>(std::clamp<i64>(made, least, std::max(least, 1 << 16))));
      if (is_first && made == 0) stand_in_ = common_low_value(more.log_likes);
      for (std::size_t k = 0; k < more.log_likes.size(); ++k) {
        if (!(more.log_likes[k] > -infinity()) || more.log_likes[k] == stand_in_) continue;
        append(draws.points, row_of(more.points, k, dim));
        draws.log_likes.push_back(more.log_likes[k]);
      }
      made += std::ssize(more.log_likes);
    } while (is_first && draws.log_likes.size() < 4 && made < most && !landscape_.is_stopped());
    if (is_first && draws.log_likes.empty())
      stand_in_ > -infinity() ? throw_stand_in(stand_in_, made) : throw_nowhere_finite(made);
    if (is_first) found_.finite_share = 1.0 * std::ssize(draws.log_likes) / made;
    found_.prior_draws += made;
    return draws;
  }

  // A finite stand-in for -inf, if a quarter of the draws have one.
  static double common_low_value(std::vector<double> values) {
    std::erase(values, -infinity());
    if (values.size() < 8) return -infinity();
    const auto quarter = values.begin() + std::ssize(values) / 4;
    std::ranges::nth_element(values, quarter);
    const bool is_common = *std::min_element(values.begin(), quarter) == *quarter;
    return is_common && *quarter <= highest_stand_in ? *quarter : -infinity();
  }

  // Where a limit stopped the first climbs.
  void add_unclimbed(const Point& point) {
    const Point widths(point.size(), 0.1);
    maxima_.insert({{TransportMap({point, widths}), 0, -infinity()}, widths, point, -infinity()});
  }

  // Exchangeable parameters repeat a mode in every order.
  void add_copies() {
    if (landscape_.dim() > 300 || !(maxima_.best().candidate.log_mass > copied_log_mass_ + 0.5))
      return;
    copied_log_mass_ = maxima_.best().candidate.log_mass;
    std::vector<Swap> swaps = likely_symmetries(landscape_, Maximum(maxima_.best()), effort_.swaps);
    const Maximum first = maxima_.best();
    Starts trials;
    for (const Swap& swap : swaps) trials.push_back(swapped(landscape_, first, swap));
    const std::vector<Climb> climbs = maxima_.climbs_from(std::move(trials));
    auto next = climbs.begin();
    std::erase_if(swaps, [&](const Swap& /*swap*/) {
      const Climb& end = *next++;
      return !(std::abs(end.value - first.top_value) < 5) ||
             maxima_.squared_radius(first, end.point) < 25;
    });
    std::vector<Point> done;
    for (bool has_added = !swaps.empty(); has_added && done.size() < 160;) {
      Starts starts;
      for (const Maximum& each : maxima_.all()) {
        if (!maxima_.is_notable(each) || done.size() == 160 ||
            std::ranges::count(done, each.top) > 0)
          continue;
        done.push_back(each.top);
        for (const Swap& swap : swaps) starts.push_back(swapped(landscape_, each, swap));
      }
      has_added = maxima_.climb_from(std::move(starts), true) > 0;
    }
  }

  // A likelihood that is level over much of the prior leads no climb to it.
  void add_floor(const PriorDraws& draws) {
    const int dim = landscape_.dim();
    const std::size_t count = std::min<std::size_t>(draws.log_likes.size(), 2048);
    if (!context_.target.is_proper() || count < 10 * std::size_t(dim) + 100) return;
    const double level =
        draws.log_likes[highest(draws.log_likes, draws.log_likes.size() / 4).back()];
    const double log_mass = level + std::log(0.5 * found_.finite_share);
    if (log_mass < maxima_.best().candidate.log_mass - 12) return;
    std::vector<double> points;
    for (std::size_t k = 0; k < count; ++k)
      append(points, landscape_.unconstrained_of(row_of(draws.points, k, dim)));
    // Its centre must be a possible point.
    const Point center = landscape_.unconstrained_of(
        row_of(draws.points, highest(draws.log_likes, count / 4).back(), dim));
    Point widths(dim);
    for (std::size_t at = 0; at < points.size(); ++at)
      widths[at % dim] += std::pow(points[at] - center[at % dim], 2) / count;
    for (double& each : widths) each = std::sqrt(each);
    wide_.push_back(
        {TransportMap({center, widths}), log_mass, landscape_.values(center)[0] - dim, 0});
  }

  // A climb passes over a slab on its way to a spike at its centre. The slab's mass shows as a
  // second peak among ever wider copies of the spike's approximation.
  void add_slab(const Maximum& maximum) {
    const int dim = landscape_.dim();
    const Candidate& spike = maximum.candidate;
    double previous = spike.log_mass;
    std::optional<std::pair<double, double>> best;
    for (double sd = 1.6; sd < 1e7 && previous > -infinity(); sd *= sd < 100 ? 1.6 : 2.5) {
      const double log_mass = log_ratios_under(landscape_, spike.map, sd, 16)[8];
      if (log_mass > previous + 0.5 && (!best || log_mass > best->first)) best = {log_mass, sd};
      // Even the densest slab below this point would be negligible.
      previous = log_mass + dim * std::log(1e7 / sd) < spike.log_mass - 20 ? -infinity() : log_mass;
    }
    if (!best || best->first < spike.log_mass - 15 - dim) return;
    const std::vector<double> points =
        spike.map.draw(std::max(256, 8 * dim), best->second, landscape_.new_stream());
    const TransportMap map = fit_map(nullptr, points, dim).map;
    wide_.push_back({map, std::max(best->first, spike.log_mass - 8),
                     best->first - map.log_volume() - dim * half_log_two_pi - dim, 0});
  }

  ModeSearch summarize() {
    maxima_.mark_followers();
    const Maximum& best = maxima_.best();
    if (landscape_.dim() <= 300) add_slab(best);
    const double log_prior =
        landscape_.log_prior(landscape_.natural_of(best.candidate.map.center()).data());
    double log_slopes = 0;
    for (int i = 0; i < landscape_.dim(); ++i)
      log_slopes += std::log(std::abs(
          landscape_.priors[i].from_unconstrained(best.candidate.map.center()[i]).natural_slope));
    found_.information = std::max(0.0, best.candidate.log_density - log_prior - log_slopes -
                                           maxima_.log_mass() - 0.5 * landscape_.dim());
    const double bulk = squared_bulk_radius(landscape_.dim());
    for (const Maximum& each : maxima_.all()) {
      found_.candidates.push_back(each.candidate);
      if (maxima_.is_notable(each) && !each.candidate.is_follower &&
          (&each == &best || maxima_.squared_radius(best, each.candidate.map.center()) > bulk))
        ++found_.modes;
    }
    found_.summits = maxima_.summits();
    found_.has_floor = !wide_.empty();
    found_.candidates.insert(found_.candidates.end(), wide_.begin(), wide_.end());
    std::ranges::stable_sort(found_.candidates, std::greater(), &Candidate::log_mass);
    return std::move(found_);
  }

  Landscape landscape_;
  RunContext& context_;
  Effort effort_;
  Maxima maxima_{landscape_};
  PriorDraws unexamined_;
  double stand_in_ = -infinity();
  std::vector<Candidate> wide_;
  double copied_log_mass_ = -infinity();
  double reordered_log_mass_ = -infinity();
  std::set<int> rugged_;
  ModeSearch found_;
};

}  // namespace
}  // namespace tercet::search

namespace tercet {

std::shared_ptr<const ModeSearch> search_for_modes(RunContext& context, int effort) {
  std::shared_ptr<const ModeSearch> found;
  // Its batches are far too small to fill a GPU.
  context.prefer_host([&](RunContext& local) {
    CallLog log(local, "search");
    found = std::make_shared<ModeSearch>(search::Search(log, effort).run());
    log.finish();
  });
  return found;
}

void throw_stand_in(double value, i64 points) {
  refuse(
      "the log-likelihood is {:g} at all of {} points tried, which seems to stand for -inf. Narrow "
      "the priors to where the model allows, or give a possible point with --init.",
      value, points);
}

}  // namespace tercet
