// A linear model: data, with a prior on each free coefficient and on the noise.
//
// Priors are independent in the model's own coordinates, in which predictors may be centred and
// scaled. Users see the coefficients of the predictors as they gave them.
#pragma once

#include <map>
#include <optional>

#include "host/models/linear/dataset.hpp"
#include "host/models/linear/options.hpp"
#include "kernels/gibbs/draw_writer.hpp"
#include "kernels/gibbs/shrinkage.hpp"

namespace tercet::linear {

// What --prior sets.
struct PriorChoices {
  std::optional<Prior> all = {};
  std::map<std::string, Prior> each = {};  // By the predictor's name.
  std::optional<ScalePrior> noise = {};
  std::optional<Prior> global = {};
  // The conjugate family's sd over sigma, or the horseshoe's slab.
  std::optional<double> scale = {};
};

enum class Structure {
  normal,
  conjugate,  // Normal, with sds that are multiplied by sigma.
  shrinkage,  // Some are shrunk, and the rest normal.
  other,      // Only the general samplers apply.
};

struct Regression {
  Options options;
  Structure structure = Structure::normal;
  i64 rows = 0;
  // The predictors of the free coefficients, then the response. With more rows than coefficients
  // it is a triangle with the same sums of squares.
  Matrix columns;
  // The same predictors and response as they were given, row after row, if the data kept them.
  std::vector<double> given_rows;
  // As shown: the coefficients, then sigma and the global parameter if they are free.
  std::vector<std::string> names;

  std::vector<double> means;
  std::vector<double> sds;  // 0 for a shrunk coefficient.
  // Those that are not normal. A flat one is a very wide normal as well.
  std::map<int, Prior> other_priors;
  ScalePrior noise;
  Shrinkage shrinkage;

  std::vector<double> shifts;  // Subtracted from each predictor, or empty. The intercept is first.
  std::vector<double> units;   // Each predictor was then divided by its unit.
  double response_sd = 0;
  double usual_sd = 0;  // Of the family's normal prior, for the predictors as it scales them.
  bool is_standardized = false;
  bool allows_for_collinearity = false;
  bool has_unshrunk_intercept = false;

  int size() const { return static_cast<int>(means.size()); }
  ConstBlock x() const { return columns.all().columns_from(0, size()); }
  std::span<const double> y() const { return columns.column(size()); }
  bool has_global() const {
    return structure == Structure::shrinkage && shrinkage.global.is_free();
  }
  bool has_normal_priors() const {
    return structure == Structure::normal || structure == Structure::conjugate;
  }
  bool is_proper() const;
  // Whether the rows determine sigma well, whatever the coefficients.
  bool is_tall() const { return size() <= 0.8 * rows; }
  // The residual sum of squares of the least-squares fit, which only a tall model has.
  double least_squares() const { return squared_norm(y().subspan(size())); }

  // These two hold pointers into this model.
  BackTransform back_transform() const;
  DrawWriter draw_writer(const DrawSink& sink) const {
    return {back_transform(), shrinkage.power(), sink};
  }
};

// Throws InputError.
Regression make_regression(Dataset data, const Options& options, const PriorChoices& choices);

// Throws InputError if the predictors leave no residual and the prior lets sigma vanish.
void require_scatter(const Regression& model, double least_squares);

}  // namespace tercet::linear
