// The nonlinear steps of a map, for the sources of this folder. Points are rows, of which the first
// `train` are for fitting and the rest for judging a fit.
#pragma once

#include "host/stats/mixture/algebra.hpp"
#include "host/stats/transport/map.hpp"

namespace tercet {

struct Spread {
  double center;
  double width;
};

// The mean and sd, with values beyond four robust sds moved in to there.
Spread winsorized(const ArrayXd& values);

// A shape's centre, widths and warps, and the points in its units.
struct Standardized {
  MapShape shape;
  MatrixXd z;
  double score;  // The mean log density of a normal fit to the points in the bulk.
};

// Without warps and, given `priors`, with them for the bounds that lie far from the points. The
// more normal comes first.
std::vector<Standardized> standardize(const Prior* priors, const MatrixXd& points, Index train);

// A fit takes residuals for a Student-t, so that a few wild points cannot steer it.
inline constexpr double residual_freedom = 8;

ArrayXd feature_of(const MatrixXd& z, int feature);

// Finds the few coordinates on which each one's mean or scale depends nonlinearly, and regresses it
// on them. Replaces those columns of z by their standardised residuals.
std::vector<MapNode> fit_links(MatrixXd& z, Index train);

// Starts from the shape's axes, and turns the frame until bends and funnels lie along coordinates.
// Sets the frame and the nodes, and replaces z by the residuals. Says whether it found any link.
bool fit_frame(MatrixXd& z, Index train, MapShape& shape);

// Gives a Johnson curve to each column that is clearly not normal, and undoes it there. Says
// whether any is.
bool fit_tails(MatrixXd& residuals, Index train, std::vector<MapNode>& nodes);

}  // namespace tercet
