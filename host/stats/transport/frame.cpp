// Maximum likelihood for the frame, with the nodes held, by the relative quasi-Newton steps of
// independent component analysis (Ablin, Cardoso and Gramfort 2018).
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "host/stats/transport/nodes.hpp"

namespace tercet {
namespace {

constexpr int passes = 3;
constexpr int steps_per_pass = 5;
constexpr Index most_turned_rows = 4000;

ArrayXd total_of(const MatrixXd& z, const std::vector<MapTerm>& terms) {
  ArrayXd sum = ArrayXd::Zero(z.rows());
  for (const auto& [first, second, coefficient] : terms)
    sum += coefficient * feature_of(z, first) * feature_of(z, second);
  return sum;
}

void add_slopes(const MatrixXd& z, const std::vector<MapTerm>& terms, const ArrayXd& factor,
                MatrixXd& slopes) {
  for (const auto& [first, second, coefficient] : terms) {
    for (const auto& [own, other] : {std::pair(first, second), {second, first}}) {
      if (own == 0) continue;
      ArrayXd slope = coefficient * factor * feature_of(z, other);
      if (own % 2 == 0)
        slope *=
            z.col((own - 1) / 2).array().unaryExpr([](double x) { return leveling(x); }).cube();
      slopes.col((own - 1) / 2).array() += slope;
    }
  }
}

// Minus the mean log density of the rows, and each row's gradient.
struct Loss {
  Loss(const MatrixXd& z, const std::vector<MapNode>& nodes) {
    ArrayXXd residuals = z;
    std::vector<ArrayXd> inverse_scales;
    for (const MapNode& node : nodes) {
      const ArrayXd log_scale = total_of(z, node.scales).min(40.0).max(-40.0);
      value += log_scale.mean();
      residuals.col(node.index) = (z.col(node.index).array() - total_of(z, node.means)) *
                                      inverse_scales.emplace_back((-log_scale).exp()) -
                                  node.shift;
    }
    const ArrayXXd spreads = residual_freedom + residuals.square();
    value += 0.5 * (residual_freedom + 1) * spreads.log().sum() / z.rows();
    const ArrayXXd pulls = (residual_freedom + 1) * residuals / spreads;
    slopes = pulls;
    for (std::size_t k = 0; k < nodes.size(); ++k)
      slopes.col(nodes[k].index).array() *= inverse_scales[k];
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      const MapNode& node = nodes[k];
      const ArrayXd pull = pulls.col(node.index);
      add_slopes(z, node.means, -pull * inverse_scales[k], slopes);
      add_slopes(z, node.scales, 1 - pull * (residuals.col(node.index) + node.shift), slopes);
    }
  }

  double value = 0;
  MatrixXd slopes;
};

// The step D, for z (1 + D). Pairs of coordinates that are in no link are left to the map's axes.
MatrixXd step_for(const MatrixXd& z, const MatrixXd& slopes, const std::vector<MapNode>& nodes) {
  const Index dim = z.cols();
  std::vector<bool> is_linked(dim);
  for (const MapNode& node : nodes) {
    is_linked[node.index] = true;
    for (const std::vector<MapTerm>* terms : {&node.means, &node.scales}) {
      for (const MapTerm& term : *terms) {
        if (term.first > 0) is_linked[(term.first - 1) / 2] = true;
      }
    }
  }
  const MatrixXd gradient = z.transpose() * slopes / z.rows() - MatrixXd::Identity(dim, dim);
  const MatrixXd z_squares = z.array().square();
  const MatrixXd slope_squares = slopes.array().square();
  const MatrixXd curvature = z_squares.transpose() * slope_squares / z.rows();
  MatrixXd step = MatrixXd::Zero(dim, dim);
  for (Index i = 0; i < dim; ++i) {
    step(i, i) = -gradient(i, i) / (curvature(i, i) + 1);
    for (Index j = 0; j < dim; ++j) {
      if (i == j || !(is_linked[i] || is_linked[j])) continue;
      // The data do not fix a rotation of two normal coordinates, so that is damped.
      const double own = std::max(curvature(i, j), 0.05);
      const double other = std::max(curvature(j, i), 0.05);
      const double damping = std::max(1.0, 1.5 / std::sqrt(own * other));
      step(i, j) = (gradient(j, i) - damping * other * gradient(i, j)) /
                   (damping * damping * own * other - 1);
    }
  }
  return step;
}

// Returns the gain in the mean log density.
double turn(MatrixXd z, const std::vector<MapNode>& nodes, MatrixXd& unmixing) {
  Loss loss(z, nodes);
  double gain = 0;
  for (int done = 0; done < steps_per_pass; ++done) {
    const MatrixXd step = step_for(z, loss.slopes, nodes);
    double own_gain = 0;
    for (double length = 1; length > 0.05 && own_gain == 0; length *= 0.4) {
      const MatrixXd change = MatrixXd::Identity(z.cols(), z.cols()) + length * step;
      MatrixXd moved = z * change;
      Loss trial(moved, nodes);
      const double log_volume =
          change.partialPivLu().matrixLU().diagonal().array().abs().log().sum();
      if (!(trial.value - log_volume < loss.value)) continue;
      own_gain = loss.value - trial.value + log_volume;
      z = std::move(moved);
      loss = std::move(trial);
      unmixing *= change;
    }
    gain += own_gain;
    if (own_gain < 0.005) break;
  }
  return gain;
}

}  // namespace

bool fit_frame(MatrixXd& z, Index train, MapShape& shape) {
  const Index dim = z.cols();
  const auto rank = std::ssize(shape.gains);
  const auto axes = MatrixXd::Map(shape.axes.data(), dim, rank);
  const VectorXd shrinks = 1 / (1 + ArrayXd::Map(shape.gains.data(), rank)) - 1;
  const MatrixXd shrunk = axes * shrinks.asDiagonal();
  MatrixXd unmixing = MatrixXd::Identity(dim, dim) + shrunk * axes.transpose();
  MatrixXd residuals;
  for (int pass = 0;; ++pass) {
    residuals = z * unmixing;
    for (Index i = 0; i < dim; ++i) {
      const double width = winsorized(residuals.col(i).head(train)).width;
      unmixing.col(i) /= width;
      residuals.col(i) /= width;
    }
    const MatrixXd some =
        residuals(Eigen::seq(0, train - 1, 1 + train / most_turned_rows), Eigen::all);
    shape.nodes = fit_links(residuals, train);
    if (shape.nodes.empty()) return false;
    if (pass >= passes) break;
    if (turn(some, shape.nodes, unmixing) < 0.1) pass = passes;
  }
  // Points are rows here, so these matrices' columns are the kernel's rows.
  const Eigen::PartialPivLU<MatrixXd> factors(unmixing);
  const MatrixXd mixing = factors.inverse();
  shape.frames.assign(mixing.data(), mixing.data() + mixing.size());
  shape.frames.insert(shape.frames.end(), unmixing.data(), unmixing.data() + unmixing.size());
  shape.log_frame_volume = -factors.matrixLU().diagonal().array().abs().log().sum();
  z = std::move(residuals);
  return mixing.allFinite();
}

}  // namespace tercet
