#include "host/stats/mixing.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/lagged_products.hpp"
#include "host/stats/marginal.hpp"

namespace tercet::diagnostics {
namespace {

constexpr double fewest_judging_groups = 32;
constexpr double judging_sds = 5;

// What the sums of HalfScatter say.
class Scatter {
 public:
  Scatter(const Halves& halves, int chains_per_group, const double* sums)
      : halves_(halves.count), length_(halves.length), pooled_(chains_per_group), sums_(sums) {}

  bool is_pooled() const { return pooled_ > 1; }
  double draws() const { return halves_ * length_; }
  double groups() const { return halves_ / (2 * pooled_); }
  double squares() const { return sums_[HalfScatter::within_halves]; }
  double within() const { return squares() / (halves_ * (length_ - 1)); }
  double total() const { return squares() / draws() + between(HalfScatter::half_squares, halves_); }
  double between_groups() const { return between(HalfScatter::group_squares, groups()); }

  double split_rhat() const {
    const double sequences = halves_ / pooled_;
    const double length = length_ * pooled_;
    const double within_sequences =
        (squares() + length_ * sums_[HalfScatter::within_sequences]) / (sequences * (length - 1));
    return std::sqrt((length - 1) / length +
                     between(HalfScatter::sequence_squares, sequences) / within_sequences);
  }

 private:
  // The sample variance of `count` means, each of which was summed once for each of its halves.
  double between(HalfScatter::Term term, double count) const {
    const double mean = sums_[HalfScatter::offsets] / halves_;
    return std::max(sums_[term] / halves_ - mean * mean, 0.0) * count / (count - 1);
  }

  double halves_;
  double length_;
  double pooled_;
  const double* sums_;
};

// Geyer's initial monotone sequence: add pairs of lags while they are positive, each no larger
// than the last. The final lags rest on too few terms to use, but the first pair always counts.
template <class Correlation>
double geyer_time(i64 length, const Correlation& correlation) {
  double tau = -1;
  double ceiling = infinity();
  double even = 1;
  double pair = even + correlation(1);
  for (i64 lag = 2; pair > 0 && (lag == 2 || lag + 2 < length); lag += 2) {
    ceiling = std::min(ceiling, pair);
    tau += 2 * ceiling;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  // Half of the next even lag's term steadies the estimate for antithetic chains.
  return even > 0 || pair >= 0 ? tau + even : tau;
}

// Autocorrelations cannot see what the chains of a group have in common, such as their start.
double limit_by_groups(double ess, const Scatter& scatter) {
  if (!scatter.is_pooled()) return ess;
  const double implied = scatter.total() * scatter.groups() / scatter.between_groups();
  return groups_scatter_more(ess / implied, scatter.groups()) ? implied : ess;
}

// `hold` makes sure that the halves hold the series.
double ess_of(const Scatter& scatter, std::vector<double> products, const HalfChains& halves,
              const std::function<void()>& hold) {
  const i64 length = halves.view().length;
  const double draws = scatter.draws();
  const double within = scatter.within();
  const double total = scatter.total();
  if (total == 0) return draws;
  if (!std::isfinite(total)) return not_applicable;
  if (scatter.squares() == 0) products.assign(length, 0);

  // The share of variance between halves is about tau / length, and a few tau of lags are needed.
  const double rough_tau = std::max(length * (1 - scatter.squares() / draws / total), 0.0);
  const double tau = geyer_time(length, [&](i64 lag) {
    if (lag >= length) return 0.0;
    while (lag >= std::ssize(products)) {
      hold();
      extend_lagged_products(halves, static_cast<i64>(3 * rough_tau), products);
    }
    return 1 - (within - products[lag] / draws) / total;
  });
  return limit_by_groups(draws / std::max(tau, 1 / std::log10(draws)), scatter);
}

// One download brings the scatter of every series, and its first `lags` products.
void measure_together(HalfChains& halves, std::span<const Series> series, int chains_per_group,
                      i64 lags, std::vector<Mixing>& results) {
  Device& device = halves.device();
  const Halves& view = halves.view();
  const i64 each = HalfScatter::terms + lags;
  Buffer<double> sequence_sums(device, view.count / chains_per_group);
  Buffer<double> figures(device, std::ssize(series) * each);
  figures.clear();
  i64 held = -1;
  const auto hold = [&](i64 k) {
    if (std::exchange(held, k) != k) series[k].assign();
  };
  for (i64 k = 0; k < std::ssize(series); ++k) {
    hold(k);
    double* own = figures.data() + k * each;
    device.reduce(sequence_sums.size(), chains_per_group,
                  SequenceSums{{}, view.means, chains_per_group}, sequence_sums.data());
    device.reduce(1, view.count, HalfScatter{{}, view, sequence_sums.data(), chains_per_group},
                  own);
    if (series[k].needs_ess) queue_lagged_products(halves, 0, lags, own + HalfScatter::terms);
  }
  const std::vector<double> sums = figures.download();
  for (i64 k = 0; k < std::ssize(series); ++k) {
    const double* own = &sums[k * each];
    const Scatter scatter(view, chains_per_group, own);
    const double ess = series[k].needs_ess ? ess_of(scatter, {own + HalfScatter::terms, own + each},
                                                    halves, [&] { hold(k); })
                                           : not_applicable;
    results.push_back({scatter.squares() != 0, scatter.split_rhat(), ess});
  }
}

}  // namespace

// By chance the ratio is chi-squared over its degrees of freedom, and the cube root of that is
// nearly normal (Wilson and Hilferty).
bool groups_scatter_more(double variance_ratio, double groups) {
  const double variance = 2 / (9 * (groups - 1));
  return groups >= fewest_judging_groups &&
         std::cbrt(variance_ratio) > 1 - variance + judging_sds * std::sqrt(variance);
}

std::vector<Mixing> measure_mixing(HalfChains& halves, std::span<const Series> series,
                                   int chains_per_group) {
  constexpr i64 first_lags = 64;
  std::vector<Mixing> results;
  if (halves.device().is_host()) {
    // Nothing waits here, so each series gets the lags that it needs while it is at hand.
    for (const Series& one : series)
      measure_together(halves, {&one, 1}, chains_per_group, 0, results);
  } else {
    measure_together(halves, series, chains_per_group, first_lags, results);
  }
  return results;
}

}  // namespace tercet::diagnostics
