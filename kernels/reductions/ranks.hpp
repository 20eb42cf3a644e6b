// What follows from the order of sorted draws.
#pragma once

#include "kernels/reductions/search.hpp"
#include "kernels/special.hpp"

namespace tercet {

struct SortedDraws {
  double* values;  // Ascending.
  u32* origins;    // The index of each before the sort.
  i64 count;
};

// Among two sorted arrays together: the values of the given ranks, from zero.
struct OrderStatistics {
  static constexpr int count = 6;

  SortedDraws many;
  SortedDraws few;
  i64 ranks[count];
  double* results;

  TERCET_HD void operator()(i64 index) const {
    const i64 rank = ranks[index];
    // So many of the draws of lower rank come from `few`.
    const i64 taken =
        bisect(rank > many.count ? rank - many.count : 0, rank < few.count ? rank : few.count,
               [&](i64 j) { return few.values[j] >= many.values[rank - j - 1]; });
    results[index] = smaller(taken < few.count ? few.values[taken] : infinity(),
                             rank - taken < many.count ? many.values[rank - taken] : infinity());
  }
};

// The normal quantile function for probabilities that arrive in order: a Taylor series about an
// anchor, which moves only a thousand times or so over a whole sweep.
class QuantileSweep {
 public:
  TERCET_HD explicit QuantileSweep(double start) { anchor_at(normal_quantile(start)); }

  TERCET_HD double operator()(double probability) {
    constexpr double series_reach = 0.01;  // The error is below 1e-9 out to z = 5.5.
    double h = newton_step(probability);
    while (fabs(h) > series_reach) {
      anchor_at(z_ + smaller(larger(h, -0.25), 0.25));
      h = newton_step(probability);
    }
    return z_ + h * (1 + h * (terms_[0] + h * (terms_[1] + h * (terms_[2] + h * terms_[3]))));
  }

 private:
  TERCET_HD double newton_step(double probability) const {
    return (probability - probability_) * slope_;
  }

  // The terms follow from differentiating dz/dp = 1 / phi(z).
  TERCET_HD void anchor_at(double z) {
    const double z2 = z * z;
    z_ = z;
    probability_ = normal_cdf(z);
    slope_ = exp(z2 / 2 + half_log_two_pi);
    terms_[0] = z / 2;
    terms_[1] = (1 + 2 * z2) / 6;
    terms_[2] = z * (7 + 6 * z2) / 24;
    terms_[3] = (7 + z2 * (46 + 24 * z2)) / 120;
  }

  double z_;
  double probability_;
  double slope_;
  double terms_[4];
};

// The normal quantile of (rank - 3/8) / (count + 1/4), at each value's origin (Vehtari et al.
// 2021). Ranks start at one, and ties share their mean rank. An index is a stretch.
struct NormalScores {
  SortedDraws sorted;
  double* scores;
  u32 row_length;  // After each row of so many scores, `padding` places are skipped.
  u32 padding;

  template <class Team>
  TERCET_HD void operator()(i64 stretch, const Team& team) const {
    const IndexRange own = own_part(stretch, sorted.count, team);
    if (own.first >= own.end) return;
    const double per_rank = 1 / (sorted.count + 0.25);
    QuantileSweep quantile((own.first + 0.625) * per_rank);
    for (i64 i = own.first; i < own.end;) {
      const IndexRange ties = ties_of(sorted.values, sorted.count, i);
      const double score = quantile((0.5 * (ties.first + 1 + ties.end) - 0.375) * per_rank);
      for (const i64 end = ties.end < own.end ? ties.end : own.end; i < end; ++i) {
        const u32 origin = sorted.origins[i];
        scores[origin + u64{origin / row_length} * padding] = score;
      }
    }
  }
};

// Distances from the median, of an even number of values. Merging inward from both ends sorts
// them. An index is a stretch.
struct FoldAboutMedian {
  SortedDraws sorted;
  SortedDraws folded;

  template <class Team>
  TERCET_HD void operator()(i64 stretch, const Team& team) const {
    const i64 count = sorted.count;
    const double* values = sorted.values;
    const IndexRange own = own_part(stretch, count, team);
    if (own.first >= own.end) return;
    const double median = values[count / 2 - 1] / 2 + values[count / 2] / 2;
    // So many of the greater distances lie below the median.
    i64 low = bisect(0, count - own.end,
                     [&](i64 j) { return !(median - values[j] > values[j + own.end] - median); });
    for (i64 left = own.end - 1; left >= own.first; --left) {
      const double below = median - values[low];
      const double above = values[low + left] - median;
      // Arithmetic in place of a branch that no predictor could learn.
      const auto take_low = static_cast<i64>(below > above);
      folded.values[left] = larger(below, above);
      folded.origins[left] = sorted.origins[low + (1 - take_low) * left];
      low += take_low;
    }
  }
};

// Each distinct value stands at the middle of its weight, with straight lines between them. That is
// accurate to second order for quadrature nodes. Every value must have some weight.
struct WeightedQuantiles {
  static constexpr int count = 3;

  SortedDraws sorted;
  const double* running_weights;
  double levels[count];
  double* results;

  TERCET_HD void operator()(i64 index) const {
    const double target = levels[index] * running_weights[sorted.count - 1];
    const auto middle_of = [&](IndexRange ties) {
      return (ties.first > 0 ? running_weights[ties.first - 1] / 2 : 0) +
             running_weights[ties.end - 1] / 2;
    };
    const i64 i = bisect(0, sorted.count - 1, [&](i64 j) { return running_weights[j] > target; });
    const IndexRange ties = ties_of(sorted.values, sorted.count, i);
    const double middle = middle_of(ties);
    const i64 other = target < middle ? ties.first - 1 : ties.end;
    results[index] = sorted.values[i];
    if (other < 0 || other == sorted.count) return;
    const double gap = middle_of(ties_of(sorted.values, sorted.count, other)) - middle;
    results[index] += (target - middle) / gap * (sorted.values[other] - sorted.values[i]);
  }
};

}  // namespace tercet
