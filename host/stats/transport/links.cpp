#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "host/stats/transport/nodes.hpp"

namespace tercet {
namespace {

constexpr int most_parents = 3;
constexpr Index most_screened_rows = 3000;
constexpr Index most_fitted_rows = 6000;
// Gains are in the mean log density of a point.
constexpr double least_link_gain = 0.008;
constexpr double least_term_gain = 0.002;

// A linear model in some terms.
struct Regression {
  Regression(const MatrixXd& z, std::vector<MapTerm> all)
      : terms(std::move(all)), design(z.rows(), terms.size()) {
    for (Index k = 0; const MapTerm& term : terms)
      design.col(k++) = feature_of(z, term.first) * feature_of(z, term.second);
  }

  // Of the first rows, for the fits that follow.
  void weigh(const ArrayXd& weights) {
    const Index rows = weights.size();
    weighted = design.topRows(rows).array().colwise() * weights;
    gram.resize(design.cols(), design.cols());
    for (Index i = 0; i < design.cols(); ++i) {
      for (Index j = 0; j <= i; ++j)
        gram(i, j) = gram(j, i) = weighted.col(i).dot(design.col(j).head(rows));
    }
    gram.diagonal() *= 1 + 1e-10;
  }

  // By weighted least squares. Returns the fit at all rows. With `prunes` it drops each term that
  // gains too little, given that the weights are inverse variances.
  ArrayXd fit(const ArrayXd& response, bool prunes) {
    const Index rows = weighted.rows();
    const VectorXd moments = weighted.transpose() * response.head(rows).matrix();
    std::vector<Index> kept(terms.size());
    std::iota(kept.begin(), kept.end(), 0);
    VectorXd solution;
    for (;;) {
      const auto size = std::ssize(kept);
      const MatrixXd inverse =
          MatrixXd(gram(kept, kept)).llt().solve(MatrixXd::Identity(size, size));
      solution = inverse.lazyProduct(VectorXd(moments(kept)));
      if (!prunes || size == 1) break;
      const ArrayXd gains = solution.array().square() / inverse.diagonal().array() / (2.0 * rows);
      // A term that is only noise would mislead far out in a tail.
      Index weakest = 0;
      if (!(gains.tail(size - 1).minCoeff(&weakest) < std::max(least_term_gain, 12.0 / rows)))
        break;
      kept.erase(kept.begin() + 1 + weakest);
    }
    std::vector<MapTerm> left;
    left.reserve(kept.size());
    for (Index k = 0; const Index old : kept)
      left.push_back({terms[old].first, terms[old].second, solution[k++]});
    terms = std::move(left);
    if (prunes) {
      design = design(Eigen::all, kept).eval();
      weighted = weighted(Eigen::all, kept).eval();
      gram = gram(kept, kept).eval();
    }
    return design * solution;
  }

  std::vector<MapTerm> terms;  // The first is the constant.
  MatrixXd design;
  MatrixXd weighted;
  MatrixXd gram;
};

struct NodeFit {
  MapNode node;
  ArrayXd residuals;
  double score;  // The mean log density of the rows that it was not fitted to.
};

// The mean by least squares, in turn with the log scale by Fisher scoring.
NodeFit fit_node(const MatrixXd& z, Index train, int child, const std::vector<int>& parents) {
  constexpr int passes = 7;
  std::vector<MapTerm> mean_terms = {{}};
  std::vector<MapTerm> scale_terms = {{}};
  for (std::size_t k = 0; k < parents.size(); ++k) {
    const int plain = plain_feature(parents[k]);
    const int level = level_feature(parents[k]);
    scale_terms.insert(scale_terms.end(), {{plain}, {level}});
    mean_terms.insert(mean_terms.end(), {{plain}, {level}, {plain, plain}});
    for (std::size_t j = 0; j < k; ++j) mean_terms.push_back({plain_feature(parents[j]), plain});
    if (k > 0) mean_terms.push_back({level_feature(parents[0]), plain});
  }
  Regression mean(z, mean_terms);
  Regression scale(z, scale_terms);
  const ArrayXd x = z.col(child);
  const Index rows = std::min(train, most_fitted_rows);
  mean.weigh(1 / (1 + x.head(rows).square()));
  scale.weigh(ArrayXd::Constant(rows, 2));
  ArrayXd log_scale;
  ArrayXd inverse_scale;
  ArrayXd residuals;
  for (int pass = 0, end = parents.empty() ? 3 : passes; pass < end; ++pass) {
    const bool prunes = pass == passes - 2;
    const ArrayXd miss = x - mean.fit(x, prunes);
    // The mean of ln |r| is -0.635 for a standard normal r.
    if (pass < 2) {
      log_scale = scale.fit((miss.abs() + 1e-150).log() + 0.635, false);
      inverse_scale = (-log_scale).exp();
    }
    const ArrayXd squares = (miss * inverse_scale).square();
    const ArrayXd trust = (residual_freedom + 1) / (residual_freedom + squares);
    log_scale = scale.fit(log_scale + 0.6 * (trust * squares - 1), prunes).min(40.0).max(-40.0);
    inverse_scale = (-log_scale).exp();
    residuals = miss * inverse_scale;
    if (pass + 1 < end) mean.weigh((trust * inverse_scale.square()).head(rows));
  }
  const ArrayXd losses =
      log_scale + 0.5 * (residual_freedom + 1) * (1 + residuals.square() / residual_freedom).log();
  const double score = -losses.tail(z.rows() - train).mean();
  if (!std::isfinite(score + residuals.sum())) return {{}, {}, -infinity()};
  const Spread spread = winsorized(residuals.head(train));
  scale.terms[0].coefficient += std::log(spread.width);
  return {{child, mean.terms, scale.terms, spread.center / spread.width},
          (residuals - spread.center) / spread.width,
          score};
}

// With a mean of 0 and a length of 1.
MatrixXd unit_columns(MatrixXd columns) {
  columns.rowwise() -= columns.colwise().mean().eval();
  columns.array().rowwise() /= (columns.colwise().norm().array() + 1e-300).eval();
  return columns;
}

MatrixXd screened_rows(const MatrixXd& points, Index train) {
  const Index stride = (train + most_screened_rows - 1) / most_screened_rows;
  return points(Eigen::seq(0, train - 1, stride), Eigen::all).cwiseMin(4).cwiseMax(-4);
}

class LinkFinder {
 public:
  LinkFinder(const MatrixXd& z, Index train)
      : z_(z), train_(train), residuals_(z), parents_(z.cols()), fits_(z.cols()) {
    const MatrixXd some = screened_rows(z, train);
    plain_ = unit_columns(some);
    squares_ = unit_columns(some.array().square());
    const ArrayXd overlap = plain_.cwiseProduct(squares_).colwise().sum();
    squares_ = unit_columns(squares_ - plain_ * overlap.matrix().asDiagonal());
  }

  // Gives each coordinate at most one more parent, the clearest links first. Says whether any got
  // one.
  bool add_parents() {
    const ArrayXXd gains = likely_gains();
    const double least = std::max(least_link_gain, 8.0 / plain_.rows());
    std::vector<std::pair<int, int>> links;
    for (int child = 0; child < gains.cols(); ++child) {
      for (int parent = 0; parent < gains.rows(); ++parent) {
        if (parent != child && gains(parent, child) > least) links.emplace_back(parent, child);
      }
    }
    std::ranges::stable_sort(links, std::greater(),
                             [&](const auto& link) { return gains(link.first, link.second); });
    std::vector<bool> is_tried(z_.cols());
    bool has_added = false;
    for (const auto& [parent, child] : links) {
      if (is_tried[child] || std::ranges::count(parents_[child], parent) > 0 ||
          descends_from(parent, child))
        continue;
      is_tried[child] = true;
      has_added |= try_link(parent, child);
    }
    return has_added;
  }

  // In an order that puts parents first.
  std::vector<MapNode> nodes() const {
    std::vector<MapNode> all;
    std::vector<bool> is_listed(z_.cols());
    for (int i = 0; i < z_.cols(); ++i) list(i, is_listed, all);
    return all;
  }

  const MatrixXd& residuals() const { return residuals_; }

 private:
  // From correlations, as [parent][child]. A merely linear link is left to the map's axes, unless
  // the child has a parent that it could interact with.
  ArrayXXd likely_gains() const {
    const MatrixXd some = screened_rows(residuals_, train_);
    const MatrixXd misses = unit_columns(some);
    const MatrixXd sizes = unit_columns((some.array().abs() + 0.02).log());
    const ArrayXXd linear = (plain_.transpose() * misses).array().square().min(1 - 1e-12);
    const ArrayXXd curved = (squares_.transpose() * misses).array().square() / (1 - linear);
    const ArrayXXd scaled = (plain_.transpose() * sizes).array().square();
    ArrayXXd gains = -0.5 * (1 - curved.min(1 - 1e-12)).log() - (1 - scaled).log();
    for (Index child = 0; child < gains.cols(); ++child) {
      if (!parents_[child].empty()) gains.col(child) -= 0.5 * (1 - linear.col(child)).log();
    }
    return gains;
  }

  bool descends_from(int child, int ancestor) const {
    std::vector<int> open = {child};
    std::vector<bool> is_seen(parents_.size());
    while (!open.empty() && open.back() != ancestor) {
      const int next = open.back();
      open.pop_back();
      if (!is_seen[next]) open.insert(open.end(), parents_[next].begin(), parents_[next].end());
      is_seen[next] = true;
    }
    return !open.empty();
  }

  bool try_link(int parent, int child) {
    std::vector<int> parents = parents_[child];
    if (!fits_[child]) fits_[child] = fit_node(z_, train_, child, {});
    const double before = fits_[child]->score;
    parents.push_back(parent);
    NodeFit fit = fit_node(z_, train_, child, parents);
    if (!(fit.score > before + 0.5 * least_link_gain)) return false;
    residuals_.col(child) = fit.residuals;
    fits_[child] = {std::move(fit.node), {}, fit.score};
    parents_[child] = std::move(parents);
    return true;
  }

  // NOLINTNEXTLINE(misc-no-recursion): a chain of parents is no longer than the dimension.
  void list(int i, std::vector<bool>& is_listed, std::vector<MapNode>& all) const {
    if (is_listed[i] || parents_[i].empty()) return;
    is_listed[i] = true;
    for (const int parent : parents_[i]) list(parent, is_listed, all);
    all.push_back(fits_[i]->node);
  }

  const MatrixXd& z_;
  Index train_;
  MatrixXd residuals_;
  MatrixXd plain_;
  MatrixXd squares_;  // Less their linear part.
  std::vector<std::vector<int>> parents_;
  std::vector<std::optional<NodeFit>> fits_;
};

}  // namespace

ArrayXd feature_of(const MatrixXd& z, int feature) {
  if (feature == 0) return ArrayXd::Ones(z.rows());
  const ArrayXd column = z.col((feature - 1) / 2);
  return feature % 2 == 1
             ? column
             : ArrayXd(column * column.unaryExpr([](double x) { return leveling(x); }));
}

std::vector<MapNode> fit_links(MatrixXd& z, Index train) {
  LinkFinder finder(z, train);
  for (int pass = 0; pass < most_parents && finder.add_parents();) ++pass;
  z = finder.residuals();
  return finder.nodes();
}

}  // namespace tercet
