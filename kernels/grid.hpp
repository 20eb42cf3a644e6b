// One cell of an adaptive grid: four-point Gauss-Legendre quadrature along each axis, with a
// judgement of what the nodes may have missed.
//
// The judgement rests on the log density, which is smooth across a cell even where the density
// has a peak far narrower than the spacing of the nodes.
#pragma once

#include "kernels/job.hpp"

namespace tercet {

inline constexpr int max_grid_dim = 3;

struct GridCell {
  double low[max_grid_dim];
  double width[max_grid_dim];
  // Results.
  double log_volume;
  double log_mass;
  double log_ceiling;  // An upper bound on the density.
  double log_error;    // Of the mass.
  int roughest_axis;

  TERCET_HD static constexpr int node_count(int dim) { return 1 << 2 * dim; }

  // The index, 0 to 3, of a node along one axis.
  TERCET_HD static int digit(int node, int axis) { return node >> 2 * axis & 3; }

  // On [0, 1].
  TERCET_HD static double abscissa(int digit) {
    const double offset = digit == 0 || digit == 3 ? 0.43056815579702629 : 0.16999052179242813;
    return digit < 2 ? 0.5 - offset : 0.5 + offset;
  }

  // The weights of all nodes sum to 1.
  TERCET_HD static double weight(int node, int dim) {
    double product = 1;
    for (int axis = 0; axis < dim; ++axis) {
      const int k = digit(node, axis);
      product *= k == 0 || k == 3 ? 0.17392742256872693 : 0.32607257743127307;
    }
    return product;
  }

  TERCET_HD void locate(int node, double* point, int dim) const {
    for (int axis = 0; axis < dim; ++axis) {
      point[axis] = low[axis] + width[axis] * abscissa(digit(node, axis));
    }
  }
};

// The log density at the four nodes of a line through a cell.
struct GridLine {
  double v[4];

  TERCET_HD double bend() const { return 0.5 * fabs(v[0] + v[3] - v[1] - v[2]); }

  // Its fourth power estimates the relative error: the rule's error term for the exponential of a
  // slope, a parabola and a cubic.
  TERCET_HD double roughness() const {
    const double slope = v[3] - v[0];
    const double cubic = fabs(slope - 2.532896 * (v[2] - v[1]));
    const double roughness = slope * slope / 150 + (bend() + cubic) / 5;
    return roughness < infinity() ? roughness : infinity();
  }

  // Convex, and rising towards the start too fast for the density to be integrable if it went on.
  TERCET_HD bool soars_at_start() const {
    return v[0] - v[1] > 2 && v[0] - v[1] > v[1] - v[2] && v[1] > -infinity();
  }

  // From no scatter, -RSS / 2 jitter^2 - n ln jitter rises at least 28 times more across the
  // first gap than the second. The middle chord then overshoots 45 times more than any peak can.
  TERCET_HD bool climbs_wall() const { return v[2] > v[1] && v[1] - v[0] > 23 * (v[2] - v[1]); }

  // A concave function lies below the extensions of its chords. The bend covers mild convexity.
  TERCET_HD double ceiling(bool on_wall = false) const {
    const double margin = GridCell::abscissa(0);
    const double outer = GridCell::abscissa(1) - margin;
    const double inner = 1 - 2 * GridCell::abscissa(1);
    const double left = (v[1] - v[0]) / outer;
    const double middle = (v[2] - v[1]) / inner;
    const double right = (v[3] - v[2]) / outer;
    double top = larger(larger(v[0], v[1]), larger(v[2], v[3]));
    if (!(bend() < infinity())) return top + 1;
    top = larger(top, larger(v[0] - left * margin, v[3] + right * margin));
    top = on_wall && middle > 0 ? top + 0.1 * middle * outer
                                : larger(top, larger(v[1] - middle * outer, v[2] + middle * outer));
    top = larger(top, smaller(v[1] + left * inner, v[2] - right * inner));
    return top + smaller(bend(), 1.0);
  }
};

struct GridJob : JobShape {
  static constexpr Space space = Space::collapsed;
  TERCET_HD static constexpr int scratch_size(int /*dim*/) {
    return max_grid_dim + GridCell::node_count(max_grid_dim);
  }

  GridCell* cells;
  int scanned_axis = -1;
  double low_ends[max_grid_dim] = {};  // Of the whole grid.
  int scatter_axis = -1;

  template <class Dim, class Team>
  class Worker {
   public:
    TERCET_HD Worker(const GridJob& job, int index, Dim dim, double* scratch, Team /*team*/)
        : job_(job),
          cell_(job.cells[index]),
          point_(scratch),
          values_(scratch + max_grid_dim),
          dim_(dim) {}

    TERCET_HD const double* propose() {
      if (node_ == GridCell::node_count(dim_)) {
        judge();
        return nullptr;
      }
      cell_.locate(node_, point_, dim_);
      return point_;
    }

    TERCET_HD void tell(const Answer& answer) {
      values_[node_] = answer.log_density();
      if (values_[node_] > values_[best_]) best_ = node_;
      ++node_;
    }

   private:
    TERCET_HD void judge() {
      const double top = values_[best_];
      cell_.log_volume = 0;
      for (int axis = 0; axis < dim_; ++axis) cell_.log_volume += log(cell_.width[axis]);
      cell_.log_mass = cell_.log_ceiling = cell_.log_error = top;
      cell_.roughest_axis = 0;
      if (top == -infinity()) return;

      double sum = 0;
      for (int node = 0; node < node_; ++node) {
        sum += GridCell::weight(node, dim_) * exp(larger(values_[node] - top, -100.0));
      }
      cell_.log_mass += cell_.log_volume + log(sum);

      double worst = 1e-4;
      for (int axis = 0; axis < dim_; ++axis) {
        const GridLine line = line_through(best_, axis);
        cell_.log_ceiling += line.ceiling(is_on_wall(axis));
        if (line.roughness() > worst) {
          worst = line.roughness();
          cell_.roughest_axis = axis;
        }
      }
      cell_.log_error = cell_.log_ceiling + cell_.log_volume + 4 * log(smaller(worst, 1.0));
      for (int axis = 0; job_.scanned_axis >= 0 && axis < dim_; ++axis) {
        if (axis != job_.scanned_axis) judge_ridge(axis, worst);
      }
    }

    // A peak between the nodes in frequency fits so well that it wants less jitter than any node
    // does. The lines through the best node miss that, and the crests of all lines show it.
    TERCET_HD void judge_ridge(int axis, double roughness) {
      GridLine crests;
      for (int k = 0; k < 4; ++k) {
        const int node = best_ + (k - GridCell::digit(best_, axis)) * (1 << 2 * axis);
        crests.v[k] = line_through(node, job_.scanned_axis).ceiling();
      }
      const double hidden = values_[best_] + crests.ceiling(is_on_wall(axis)) - cell_.log_ceiling;
      // As the jitter falls to 0 the density may grow as a power, which no chord bounds.
      const bool unbounded = cell_.low[axis] <= job_.low_ends[axis] && crests.soars_at_start();
      const bool is_rough = roughness > 1;
      if (is_rough && hidden > 0) cell_.log_error += hidden;
      if (is_rough && hidden > 1 + cell_.log_ceiling - values_[best_]) {
        cell_.roughest_axis = job_.scanned_axis;
      } else if (unbounded) {
        cell_.roughest_axis = axis;
      }
      constexpr double beyond_any_rival = 1e12;
      if (unbounded) cell_.log_error += beyond_any_rival;
    }

    // One line decides for the whole cell, so that its crests and its ceiling can be compared.
    TERCET_HD bool is_on_wall(int axis) const {
      return axis == job_.scatter_axis && cell_.low[axis] == 0 &&
             line_through(best_, axis).climbs_wall();
    }

    // Less the best value.
    TERCET_HD GridLine line_through(int node, int axis) const {
      const int stride = 1 << 2 * axis;
      const double* first = values_ + node - GridCell::digit(node, axis) * stride;
      const double top = values_[best_];
      return {
          {first[0] - top, first[stride] - top, first[2 * stride] - top, first[3 * stride] - top}};
    }

    const GridJob& job_;
    GridCell& cell_;
    double* point_;
    double* values_;
    int node_ = 0;
    int best_ = 0;
    Dim dim_;
  };
};

}  // namespace tercet
