// Transport maps x = T(y), under which one mode of a posterior is nearly a standard normal or
// Student-t in y, and the mixture of them that serves as a reference for annealing.
//
// x is in the unconstrained space. A map takes four steps:
//   e = scale (1 + sum of c u u') y              for orthonormal axes u;
//   z[i] = mean_i + exp(log_scale_i) r(e[i])     for each node i in turn, and elsewhere z = e;
//   t = width (F z)                              where the frame F is a matrix, or 1;
//   x = center + ln(1 + t / (1 - b t))           or center + t, for a coordinate without a b.
// A node's mean and log scale are sums of terms in earlier z, which follow bends and funnels. r is
// Johnson's (1949) unbounded curve, which follows skewed and heavy tails. The last step undoes the
// logit or log of a bounded parameter, which would bend a straight ridge. With it, a y may lie
// beyond the bounds, and then x is not finite.
#pragma once

#include "kernels/curve.hpp"
#include "kernels/prior.hpp"
#include "kernels/random.hpp"

namespace tercet {

// A map is one array: this header, the centre, the widths, each b or -1, each axis' c, the axes,
// the frame and its inverse if there is one, the nodes, and their terms. A term is as in
// CurveLayout.
struct TransportLayout {
  enum Header : int {
    freedom,
    rank,
    nodes,
    frames,
    scale,
    log_volume,
    log_norm,
    log_wide_norm,
    size
  };
  // r(e) = shift + gain sinh(weight e + skew), or shift + e if the weight is 0.
  enum Node : int { index, means, scales, end, shift, gain, weight, skew, node_size };
};

// Besides the fitted shape, a component has two defensive parts (Hesterberg 1995): one with a
// single coordinate of y widened, and one with heavy tails in all.
struct Defense {
  static constexpr double one_share = 0.1;
  static constexpr double one_width = 4;
  static constexpr double all_share = 0.04;
  static constexpr double all_width = 1.5;
  static constexpr double all_freedom = 2;
};

// Eight running sums, so that a CPU can keep them in lanes.
TERCET_HD double inner_product(const double* a, const double* b, int size) {
  double sums[8] = {};
  int i = 0;
  for (; i + 8 <= size; i += 8) {
    TERCET_UNROLL
    for (int k = 0; k < 8; ++k) sums[k] += a[i + k] * b[i + k];
  }
  double sum =
      ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

class MapView {
  using Of = TransportLayout;

 public:
  static constexpr int work_vectors = 6;

  // `work` keeps the last point that was mapped, in either direction, for pull_back().
  TERCET_HD MapView(const double* numbers, int dim, double* work)
      : numbers_(numbers), work_(work), dim_(dim) {}

  TERCET_HD double freedom() const { return numbers_[Of::freedom]; }
  TERCET_HD bool is_normal() const { return !(freedom() < infinity()); }
  TERCET_HD const double* center() const { return numbers_ + Of::size; }
  TERCET_HD const double* width() const { return center() + dim_; }

  TERCET_HD bool is_near(const Prior* priors, const double* x) const {
    constexpr double most_widths = 60;
    for (int i = 0; i < dim_; ++i) {
      if (!priors[i].periodic && fabs(x[i] - center()[i]) > most_widths * width()[i]) return false;
    }
    return true;
  }

  // Both return ln |dx / dy|.
  TERCET_HD double forward(const double* y, double* x) const {
    for (int i = 0; i < dim_; ++i) z()[i] = numbers_[Of::scale] * y[i];
    stretch(z(), false);
    double log_volume = numbers_[Of::log_volume];
    for (int k = 0; k < count(Of::nodes); ++k) {
      const double* own = node(k);
      const auto i = static_cast<int>(own[Of::index]);
      double r = own[Of::shift] + z()[i];
      double wave = 0;
      if (own[Of::weight] > 0) {
        wave = sinh(within(own[Of::weight] * z()[i] + own[Of::skew], 60));
        r = own[Of::shift] + own[Of::gain] * wave;
      }
      const double log_scale = log_scale_of(own);
      log_volume += note_node(own, log_scale, r, wave);
      z()[i] = total(own[Of::means], own[Of::scales]) + residuals()[i];
    }
    multiply(0, z(), offsets());
    for (int i = 0; i < dim_; ++i) {
      const double t = offsets()[i] *= width()[i];
      const double b = warps()[i];
      x[i] = center()[i] + (b < 0 ? t : b * t < 1 ? log1p(t / (1 - b * t)) : infinity());
    }
    return log_volume + log_warp_volume();
  }

  // Periodic coordinates are taken on the turn that is nearest to the centre.
  TERCET_HD double inverse(const Prior* priors, const double* x, double* y) const {
    for (int i = 0; i < dim_; ++i) {
      double offset = x[i] - center()[i];
      if (priors != nullptr && priors[i].periodic) offset -= two_pi * rint(offset / two_pi);
      if (warps()[i] >= 0) {
        const double growth = expm1(smaller(offset, 300.0));
        offset = growth / (1 + warps()[i] * growth);
      }
      offsets()[i] = offset;
      y[i] = offset / width()[i];
    }
    multiply(1, y, z());
    for (int i = 0; i < dim_; ++i) y[i] = z()[i];
    double log_volume = numbers_[Of::log_volume] + log_warp_volume();
    for (int k = 0; k < count(Of::nodes); ++k) {
      const double* own = node(k);
      const auto i = static_cast<int>(own[Of::index]);
      const double log_scale = log_scale_of(own);
      const double r = (z()[i] - total(own[Of::means], own[Of::scales])) * exp(-log_scale);
      y[i] = r - own[Of::shift];
      double wave = 0;
      if (own[Of::weight] > 0) {
        wave = (r - own[Of::shift]) / own[Of::gain];
        y[i] = (asinh(wave) - own[Of::skew]) / own[Of::weight];
      }
      log_volume += note_node(own, log_scale, r, wave);
    }
    stretch(y, true);
    for (int i = 0; i < dim_; ++i) y[i] /= numbers_[Of::scale];
    return log_volume;
  }

  // Turns the gradient of ln p in x into that of ln p + ln |dx / dy| in y, in place.
  TERCET_HD void pull_back(double* slopes) const {
    for (int i = 0; i < dim_; ++i) {
      if (const double b = warps()[i]; b >= 0) {
        const double t = offsets()[i];
        slopes[i] = (slopes[i] + 2 * b * (1 + (1 - b) * t) - 1) / warp_slope(i);
      }
      slopes[i] *= width()[i];
    }
    if (count(Of::frames) > 0) {
      for (int i = 0; i < dim_; ++i) {
        spare()[i] = slopes[i];
        slopes[i] = 0;
      }
      for (int i = 0; i < dim_; ++i) {
        const double* row = frame() + i64{i} * dim_;
        const double slope = spare()[i];
        for (int j = 0; j < dim_; ++j) slopes[j] += slope * row[j];
      }
    }
    for (int k = count(Of::nodes) - 1; k >= 0; --k) {
      const double* own = node(k);
      const auto i = static_cast<int>(own[Of::index]);
      const double slope = slopes[i];
      add_adjoints(own[Of::means], own[Of::scales], slope, slopes);
      add_adjoints(own[Of::scales], own[Of::end], slope * residuals()[i] + 1, slopes);
      slopes[i] = slope * rises()[i] + bends()[i];
    }
    stretch(slopes, false);
    for (int i = 0; i < dim_; ++i) slopes[i] *= numbers_[Of::scale];
  }

  // The log density of the fitted shape at |y|^2.
  TERCET_HD double log_shape(double radius2) const {
    return numbers_[Of::log_norm] -
           0.5 * (is_normal() ? radius2 : (freedom() + dim_) * log1p(radius2 / freedom()));
  }

  // The same with the defensive parts.
  TERCET_HD double log_base(const double* y) const {
    constexpr double shrink = 1 - 1 / (Defense::one_width * Defense::one_width);
    const double radius2 = inner_product(y, y, dim_);
    double farthest2 = 0;
    for (int i = 0; i < dim_; ++i) farthest2 = larger(farthest2, y[i] * y[i]);
    const double wide2 = radius2 / (Defense::all_width * Defense::all_width);
    const double log_wide = numbers_[Of::log_wide_norm] - 0.5 * (Defense::all_freedom + dim_) *
                                                              log1p(wide2 / Defense::all_freedom);
    const double log_one = log_shape(radius2 - shrink * farthest2);
    if (log_wide > log_one + 30) return log_wide + log(Defense::all_share);
    const double top = larger(log_wide, log_one);
    double one = 0;
    for (int i = 0; i < dim_; ++i) one += exp(log_shape(radius2 - shrink * y[i] * y[i]) - top);
    return top + log((1 - Defense::one_share - Defense::all_share) * exp(log_shape(radius2) - top) +
                     Defense::one_share / Defense::one_width * one / dim_ +
                     Defense::all_share * exp(log_wide - top));
  }

  TERCET_HD void draw_base(Random& random, double* y) const {
    random.fill_normal(y, dim_);
    const double part = random.coarse_uniform();
    const bool is_wide = part < Defense::all_share;
    const double dof = is_wide ? Defense::all_freedom : freedom();
    double factor = is_wide ? Defense::all_width : 1;
    if (dof < infinity()) factor *= sqrt(0.5 * dof / random.gamma(0.5 * dof));
    for (int i = 0; i < dim_; ++i) y[i] *= factor;
    if (part > 1 - Defense::one_share) y[random.below(dim_)] *= Defense::one_width;
  }

 private:
  TERCET_HD static double within(double x, double limit) {
    return smaller(larger(x, -limit), limit);
  }

  TERCET_HD int count(int field) const { return static_cast<int>(numbers_[field]); }
  TERCET_HD const double* warps() const { return width() + dim_; }
  TERCET_HD const double* frame() const {
    return warps() + dim_ + i64{count(Of::rank)} * (dim_ + 1);
  }
  TERCET_HD const double* node(int k) const {
    return frame() + i64{count(Of::frames)} * dim_ * dim_ + i64{k} * Of::node_size;
  }

  TERCET_HD double* z() const { return work_; }
  TERCET_HD double* residuals() const { return work_ + dim_; }
  TERCET_HD double* rises() const { return work_ + 2 * dim_; }    // dz / de
  TERCET_HD double* bends() const { return work_ + 3 * dim_; }    // d ln(dz / de) / de
  TERCET_HD double* offsets() const { return work_ + 4 * dim_; }  // t
  TERCET_HD double* spare() const { return work_ + 5 * dim_; }

  // By the frame, or by its inverse.
  TERCET_HD void multiply(int which, const double* in, double* out) const {
    const double* matrix = frame() + i64{which} * dim_ * dim_;
    const bool has_frame = count(Of::frames) > 0;
    for (int i = 0; i < dim_; ++i)
      out[i] = has_frame ? inner_product(matrix + i64{i} * dim_, in, dim_) : in[i];
  }

  // dt / dx
  TERCET_HD double warp_slope(int i) const {
    const double b = warps()[i];
    return b < 0 ? 1 : (1 + (1 - b) * offsets()[i]) * (1 - b * offsets()[i]);
  }

  TERCET_HD double log_warp_volume() const {
    double sum = 0;
    double product = 1;
    for (int i = 0; i < dim_; ++i) {
      product *= warp_slope(i);
      if (product > 1e-100 && product < 1e100) continue;
      sum += log(product);
      product = 1;
    }
    return -sum - log(product);
  }

  TERCET_HD double log_scale_of(const double* own) const {
    return within(total(own[Of::scales], own[Of::end]), 40);
  }

  // Returns ln(dz / de). `wave` is the sinh in r.
  TERCET_HD double note_node(const double* own, double log_scale, double r, double wave) const {
    const auto i = static_cast<int>(own[Of::index]);
    const double scale = exp(log_scale);
    residuals()[i] = scale * r;
    rises()[i] = scale;
    bends()[i] = 0;
    if (own[Of::weight] == 0) return log_scale;
    const double cosine = sqrt(1 + wave * wave);
    const double rise = own[Of::gain] * own[Of::weight] * cosine;
    rises()[i] *= rise;
    bends()[i] = own[Of::weight] * wave / cosine;
    return log_scale + log(rise);
  }

  TERCET_HD void stretch(double* values, bool undoes) const {
    const double* gains = warps() + dim_;
    const int rank = count(Of::rank);
    for (int k = 0; k < rank; ++k) {
      const double* axis = gains + rank + i64{k} * dim_;
      const double along =
          (undoes ? -gains[k] / (1 + gains[k]) : gains[k]) * inner_product(axis, values, dim_);
      for (int i = 0; i < dim_; ++i) values[i] += along * axis[i];
    }
  }

  TERCET_HD double feature(double number) const {
    const auto which = static_cast<int>(number);
    if (which == 0) return 1;
    const double value = z()[(which - 1) / 2];
    return which % 2 == 1 ? value : value * leveling(value);
  }

  TERCET_HD void add_to_feature(double number, double slope, double* adjoints) const {
    const auto which = static_cast<int>(number);
    if (which == 0) return;
    const double shrink = which % 2 == 1 ? 1 : leveling(z()[(which - 1) / 2]);
    adjoints[(which - 1) / 2] += slope * shrink * shrink * shrink;
  }

  TERCET_HD double total(double first, double end) const {
    double sum = 0;
    for (auto at = static_cast<int>(first); at < static_cast<int>(end); at += 3)
      sum += numbers_[at + 2] * feature(numbers_[at]) * feature(numbers_[at + 1]);
    return sum;
  }

  TERCET_HD void add_adjoints(double first, double end, double slope, double* adjoints) const {
    for (auto at = static_cast<int>(first); at < static_cast<int>(end); at += 3) {
      const double* term = numbers_ + at;
      add_to_feature(term[0], slope * term[2] * feature(term[1]), adjoints);
      add_to_feature(term[1], slope * term[2] * feature(term[0]), adjoints);
    }
  }

  const double* numbers_;
  double* work_;
  int dim_;
};

// One map of a reference, with the tuning of the moves that use it.
struct ReferencePart {
  i64 offset = 0;  // Of its map.
  double share = 1;
  double log_share = 0;
  double step = 1;    // The angle of one step.
  double length = 1;  // That of a whole trajectory.
  double jump_share = 0.5;
  double beta = 1;  // Of its chains. Above 1 they seek out high weights.
  int moves = 1;    // Between two draws of a chain.
};

// q(x) = sum over k of share_k q_k(x), where q_k is the image of map k's base.
struct Reference {
  static constexpr int work_vectors = MapView::work_vectors + 1;

  const double* numbers;
  const ReferencePart* parts;
  int count;

  TERCET_HD MapView map(int k, int dim, double* work) const {
    return {numbers + parts[k].offset, dim, work};
  }

  // ln (share_k q_k(x)).
  TERCET_HD double log_term(int k, const Prior* priors, const double* x, int dim,
                            double* work) const {
    const MapView own = map(k, dim, work + dim);
    const double log_volume = own.inverse(priors, x, work);
    const double term = parts[k].log_share + own.log_base(work) - log_volume;
    return term < infinity() ? term : -infinity();
  }

  // ln q(x), given the term of one part, or of none if `known` is -1. To save time, the parts that
  // are near a point share it among themselves. So it is infinite if the known part has no share in
  // it.
  TERCET_HD double log_density(const Prior* priors, const double* x, int dim, double* work,
                               int known = -1, double known_term = -infinity()) const {
    const auto is_near = [&](int k) { return map(k, dim, work).is_near(priors, x); };
    bool has_near = count == 1 || (known >= 0 && is_near(known));
    for (int k = 0; k < count && !has_near; ++k) {
      has_near = is_near(k);
      if (has_near && known >= 0) return infinity();
    }
    double sum = known_term;
    for (int k = 0; k < count; ++k) {
      if (k == known || (has_near && count > 1 && !is_near(k))) continue;
      const double term = log_term(k, priors, x, dim, work);
      const double top = larger(sum, term);
      sum = smaller(sum, term) > top - 40 ? top + log1p(exp(smaller(sum, term) - top)) : top;
    }
    return sum;
  }
};

}  // namespace tercet
