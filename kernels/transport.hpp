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

// Eight running sums, so that a CPU can keep them in lanes. T is double or a SIMD batch.
template <class A, class T>
TERCET_HD T inner_product(const A* a, const T* b, int size) {
  constexpr int ways = lanes_of<T> == 1 ? 8 : 4;
  T sums[ways];
  TERCET_UNROLL
  for (T& sum : sums) sum = T(0.0);
  int i = 0;
  for (; i + ways <= size; i += ways) {
    TERCET_UNROLL
    for (int k = 0; k < ways; ++k) sums[k] += a[i + k] * b[i + k];
  }
  TERCET_UNROLL
  for (int k = 4; k < ways; ++k) sums[k - 4] += sums[k];
  T sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

inline constexpr int map_work_vectors = 6;

// One map, applied to a point or to one in each SIMD lane.
template <class T>
class MapView {
  using Of = TransportLayout;

 public:
  // `work` keeps the last point that was mapped, in either direction, for pull_back().
  TERCET_HD MapView(const double* numbers, int dim, T* work)
      : numbers_(numbers), work_(work), dim_(dim) {}

  TERCET_HD double freedom() const { return numbers_[Of::freedom]; }
  TERCET_HD bool is_normal() const { return !(freedom() < infinity()); }
  TERCET_HD const double* center() const { return numbers_ + Of::size; }
  TERCET_HD const double* width() const { return center() + dim_; }

  TERCET_HD auto is_far(const Prior* priors, const T* x) const {
    constexpr double most_widths = 60;
    auto is_beyond = T(0.0) > T(0.0);
    for (int i = 0; i < dim_ && !all_lanes(is_beyond); ++i) {
      if (priors[i].periodic) continue;
      is_beyond = is_beyond || fabs(x[i] - center()[i]) > T(most_widths * width()[i]);
    }
    return is_beyond;
  }

  // Both return ln |dx / dy|.
  TERCET_HD T forward(const T* y, T* x) const {
    for (int i = 0; i < dim_; ++i) z()[i] = numbers_[Of::scale] * y[i];
    stretch(z(), false);
    T log_volume(numbers_[Of::log_volume]);
    for (int k = 0; k < count(Of::nodes); ++k) {
      const double* own = node(k);
      const auto i = static_cast<int>(own[Of::index]);
      T r = own[Of::shift] + z()[i];
      T wave(0.0);
      if (own[Of::weight] > 0) {
        const T growth = quick_exp(within(own[Of::weight] * z()[i] + own[Of::skew], 60));
        wave = 0.5 * (growth - 1.0 / growth);
        r = own[Of::shift] + own[Of::gain] * wave;
      }
      const T log_scale = log_scale_of(own);
      log_volume += note_node(own, log_scale, scale_of(own, log_scale), r, wave);
      z()[i] = total(own[Of::means], own[Of::scales]) + residuals()[i];
    }
    multiply(0, z(), offsets());
    for (int i = 0; i < dim_; ++i) {
      const T t = offsets()[i] *= width()[i];
      const double b = warps()[i];
      x[i] = center()[i] +
             (b < 0 ? t : select(b * t < T(1.0), quick_log1p(t / (1.0 - b * t)), T(infinity())));
    }
    return log_volume + log_warp_volume();
  }

  // Periodic coordinates are taken on the turn that is nearest to the centre.
  TERCET_HD T inverse(const Prior* priors, const T* x, T* y) const {
    for (int i = 0; i < dim_; ++i) {
      T offset = x[i] - center()[i];
      if (priors != nullptr && priors[i].periodic) offset -= two_pi * rint(offset / two_pi);
      if (warps()[i] >= 0) {
        const T growth = expm1(smaller(offset, T(300.0)));
        offset = growth / (1.0 + warps()[i] * growth);
      }
      offsets()[i] = offset;
      y[i] = offset / width()[i];
    }
    multiply(1, y, z());
    for (int i = 0; i < dim_; ++i) y[i] = z()[i];
    T log_volume = numbers_[Of::log_volume] + log_warp_volume();
    for (int k = 0; k < count(Of::nodes); ++k) {
      const double* own = node(k);
      const auto i = static_cast<int>(own[Of::index]);
      const T log_scale = log_scale_of(own);
      const T scale = scale_of(own, log_scale);
      const T r = (z()[i] - total(own[Of::means], own[Of::scales])) / scale;
      y[i] = r - own[Of::shift];
      T wave(0.0);
      if (own[Of::weight] > 0) {
        wave = (r - own[Of::shift]) * (1 / own[Of::gain]);
        const T size = quick_log(fabs(wave) + sqrt(1.0 + wave * wave));  // |asinh(wave)|
        y[i] = (select(wave < T(0.0), -size, size) - own[Of::skew]) * (1 / own[Of::weight]);
      }
      log_volume += note_node(own, log_scale, scale, r, wave);
    }
    stretch(y, true);
    const double inverse_scale = 1 / numbers_[Of::scale];
    for (int i = 0; i < dim_; ++i) y[i] *= inverse_scale;
    return log_volume;
  }

  // Turns the gradient of ln p in x into that of ln p + ln |dx / dy| in y, in place.
  TERCET_HD void pull_back(T* slopes) const {
    for (int i = 0; i < dim_; ++i) {
      if (const double b = warps()[i]; b >= 0) {
        const T t = offsets()[i];
        slopes[i] = (slopes[i] + 2 * b * (1.0 + (1 - b) * t) - 1.0) / warp_slope(i);
      }
      slopes[i] *= width()[i];
    }
    if (count(Of::frames) > 0) {
      for (int i = 0; i < dim_; ++i) {
        spare()[i] = slopes[i];
        slopes[i] = T(0.0);
      }
      for (int i = 0; i < dim_; ++i) {
        const double* row = frame() + i64{i} * dim_;
        const T slope = spare()[i];
        for (int j = 0; j < dim_; ++j) slopes[j] += slope * row[j];
      }
    }
    for (int k = count(Of::nodes) - 1; k >= 0; --k) {
      const double* own = node(k);
      const auto i = static_cast<int>(own[Of::index]);
      const T slope = slopes[i];
      add_adjoints(own[Of::means], own[Of::scales], slope, slopes);
      add_adjoints(own[Of::scales], own[Of::end], slope * residuals()[i] + 1.0, slopes);
      slopes[i] = slope * rises()[i] + bends()[i];
    }
    stretch(slopes, false);
    for (int i = 0; i < dim_; ++i) slopes[i] *= numbers_[Of::scale];
  }

  // The log density of the fitted shape at |y|^2.
  TERCET_HD T log_shape(const T& radius2) const {
    return numbers_[Of::log_norm] -
           0.5 * (is_normal() ? radius2
                              : (freedom() + dim_) * quick_log1p(radius2 * (1 / freedom())));
  }

  // The same with the defensive parts.
  TERCET_HD T log_base(const T* y) const {
    constexpr double shrink = 1 - 1 / (Defense::one_width * Defense::one_width);
    constexpr double wide_variance = Defense::all_width * Defense::all_width * Defense::all_freedom;
    const T radius2 = inner_product(y, y, dim_);
    T farthest2(0.0);
    for (int i = 0; i < dim_; ++i) farthest2 = larger(farthest2, y[i] * y[i]);
    const T log_wide = numbers_[Of::log_wide_norm] - 0.5 * (Defense::all_freedom + dim_) *
                                                         quick_log1p(radius2 * (1 / wide_variance));
    const T top = larger(log_wide, log_shape(radius2 - shrink * farthest2));
    T one(0.0);
    for (int i = 0; i < dim_; ++i)
      one += exp_of_minus_abs(log_shape(radius2 - shrink * y[i] * y[i]) - top);
    return top + quick_log((1 - Defense::one_share - Defense::all_share) *
                               exp_of_minus_abs(log_shape(radius2) - top) +
                           Defense::one_share / Defense::one_width / dim_ * one +
                           Defense::all_share * exp_of_minus_abs(log_wide - top));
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
  TERCET_HD static T within(const T& x, double limit) {
    return smaller(larger(x, T(-limit)), T(limit));
  }

  TERCET_HD int count(int field) const { return static_cast<int>(numbers_[field]); }
  TERCET_HD const double* warps() const { return width() + dim_; }
  TERCET_HD const double* frame() const {
    return warps() + dim_ + i64{count(Of::rank)} * (dim_ + 1);
  }
  TERCET_HD const double* node(int k) const {
    return frame() + i64{count(Of::frames)} * dim_ * dim_ + i64{k} * Of::node_size;
  }

  TERCET_HD T* z() const { return work_; }
  TERCET_HD T* residuals() const { return work_ + dim_; }
  TERCET_HD T* rises() const { return work_ + 2 * dim_; }    // dz / de
  TERCET_HD T* bends() const { return work_ + 3 * dim_; }    // d ln(dz / de) / de
  TERCET_HD T* offsets() const { return work_ + 4 * dim_; }  // t
  TERCET_HD T* spare() const { return work_ + 5 * dim_; }

  // By the frame, or by its inverse.
  TERCET_HD void multiply(int which, const T* in, T* out) const {
    const double* matrix = frame() + i64{which} * dim_ * dim_;
    const bool has_frame = count(Of::frames) > 0;
    for (int i = 0; i < dim_; ++i)
      out[i] = has_frame ? inner_product(matrix + i64{i} * dim_, in, dim_) : in[i];
  }

  // dt / dx, for a coordinate with a b.
  TERCET_HD T warp_slope(int i) const {
    const double b = warps()[i];
    return (1.0 + (1 - b) * offsets()[i]) * (1.0 - b * offsets()[i]);
  }

  TERCET_HD T log_warp_volume() const {
    T sum(0.0);
    T product(1.0);
    for (int i = 0; i < dim_; ++i) {
      if (warps()[i] < 0) continue;
      product *= warp_slope(i);
      const auto is_in_range = product > T(1e-100) && product < T(1e100);
      if (all_lanes(is_in_range)) continue;
      sum += select(is_in_range, T(0.0), log(product));
      product = select(is_in_range, product, T(1.0));
    }
    return -sum - quick_log(product);
  }

  TERCET_HD T log_scale_of(const double* own) const {
    return within(total(own[Of::scales], own[Of::end]), 40);
  }

  TERCET_HD static T scale_of(const double* own, const T& log_scale) {
    return own[Of::scales] < own[Of::end] ? quick_exp(log_scale) : T(1.0);
  }

  // Returns ln(dz / de). `wave` is the sinh in r.
  TERCET_HD T note_node(const double* own, const T& log_scale, const T& scale, const T& r,
                        const T& wave) const {
    const auto i = static_cast<int>(own[Of::index]);
    residuals()[i] = scale * r;
    rises()[i] = scale;
    bends()[i] = T(0.0);
    if (own[Of::weight] == 0) return log_scale;
    const T cosine = sqrt(1.0 + wave * wave);
    const T rise = own[Of::gain] * own[Of::weight] * cosine;
    rises()[i] *= rise;
    bends()[i] = own[Of::weight] * wave / cosine;
    return log_scale + quick_log(rise);
  }

  TERCET_HD void stretch(T* values, bool undoes) const {
    const double* gains = warps() + dim_;
    const int rank = count(Of::rank);
    for (int k = 0; k < rank; ++k) {
      const double* axis = gains + rank + i64{k} * dim_;
      const T along =
          (undoes ? -gains[k] / (1 + gains[k]) : gains[k]) * inner_product(axis, values, dim_);
      for (int i = 0; i < dim_; ++i) values[i] += along * axis[i];
    }
  }

  TERCET_HD T feature(double number) const {
    const auto which = static_cast<int>(number);
    if (which == 0) return T(1.0);
    const T value = z()[(which - 1) / 2];
    return which % 2 == 1 ? value : value * leveling(value);
  }

  TERCET_HD void add_to_feature(double number, const T& slope, T* adjoints) const {
    const auto which = static_cast<int>(number);
    if (which == 0) return;
    const T shrink = which % 2 == 1 ? T(1.0) : leveling(z()[(which - 1) / 2]);
    adjoints[(which - 1) / 2] += slope * shrink * shrink * shrink;
  }

  TERCET_HD T total(double first, double end) const {
    T sum(0.0);
    for (auto at = static_cast<int>(first); at < static_cast<int>(end); at += 3)
      sum += numbers_[at + 2] * feature(numbers_[at]) * feature(numbers_[at + 1]);
    return sum;
  }

  TERCET_HD void add_adjoints(double first, double end, const T& slope, T* adjoints) const {
    for (auto at = static_cast<int>(first); at < static_cast<int>(end); at += 3) {
      const double* term = numbers_ + at;
      add_to_feature(term[0], slope * term[2] * feature(term[1]), adjoints);
      add_to_feature(term[1], slope * term[2] * feature(term[0]), adjoints);
    }
  }

  const double* numbers_;
  T* work_;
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
  static constexpr int work_vectors = map_work_vectors + 1;

  const double* numbers;
  const ReferencePart* parts;
  int count;

  template <class T>
  TERCET_HD MapView<T> map(int k, int dim, T* work) const {
    return {numbers + parts[k].offset, dim, work};
  }

  // ln (share_k q_k(x)).
  template <class T>
  TERCET_HD T log_term(int k, const Prior* priors, const T* x, int dim, T* work) const {
    const MapView<T> own = map(k, dim, work + dim);
    const T log_volume = own.inverse(priors, x, work);
    const T term = parts[k].log_share + own.log_base(work) - log_volume;
    return select(term < T(infinity()), term, T(-infinity()));
  }

  // ln q(x), given the term of one part, or of none if `known` is -1. To save time, the parts that
  // are near a point share it among themselves. So it is infinite if the known part has no share in
  // it.
  template <class T>
  TERCET_HD T log_density(const Prior* priors, const T* x, int dim, T* work, int known = -1,
                          const T& known_term = T(-infinity())) const {
    if (count == 1) return known == 0 ? known_term : log_term(0, priors, x, dim, work);
    const auto is_far = [&](int k) { return map(k, dim, work).is_far(priors, x); };
    const auto is_far_from_known = known >= 0 ? is_far(known) : T(0.0) == T(0.0);
    auto is_far_from_all = is_far_from_known;
    for (int k = 0; k < count && !all_lanes(!is_far_from_all); ++k)
      is_far_from_all = is_far_from_all && is_far(k);
    T sum = known_term;
    for (int k = 0; k < count; ++k) {
      if (k == known) continue;
      const auto is_left_out = !is_far_from_all && is_far(k);
      if (all_lanes(is_left_out)) continue;
      const T term = select(is_left_out, T(-infinity()), log_term(k, priors, x, dim, work));
      const T top = larger(sum, term);
      const auto matters = smaller(sum, term) > top - 40.0;
      sum = all_lanes(!matters)
                ? top
                : select(matters, top + quick_log1p(exp_of_minus_abs(sum - term)), top);
    }
    return known < 0 ? sum : select(is_far_from_known && !is_far_from_all, T(infinity()), sum);
  }
};

}  // namespace tercet
