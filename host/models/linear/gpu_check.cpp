#include "host/models/linear/gpu_check.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/evaluations.hpp"
#include "kernels/gibbs/lane_random.hpp"

namespace tercet::linear {
namespace {

// Returns a row for each point: the log likelihood, the log prior and the slopes. The points lie
// in the bulk of the priors, since at a tiny sigma the rounding of the residuals decides the
// answer.
Matrix answers_of(const Target& target, Space space, Backend& backend) {
  Evaluations at(target, space, 64);
  Random random(0, Purpose::start, 0, 0);
  for (int k = 0; k < at.count; ++k) {
    for (int i = 0; i < at.dim; ++i) {
      const Prior& prior = target.parameters[i].prior;
      const double natural = prior.from_unit(0.1 + 0.8 * random.uniform());
      at.point(k)[i] = space == Space::natural ? natural : prior.to_unconstrained(natural);
    }
  }
  at.run_on(backend);
  Matrix answers(at.count, 2 + at.extra_count);
  for (int k = 0; k < at.count; ++k) {
    answers(k, 0) = at.log_like[k];
    answers(k, 1) = at.log_prior[k];
    for (int i = 0; i < at.extra_count; ++i) answers(k, 2 + i) = at.extras_of(k)[i];
  }
  return answers;
}

}  // namespace

void require_close(ConstBlock tested, ConstBlock trusted, const std::string& work) {
  for (i64 j = 0; j < trusted.columns; ++j) {
    const double size = std::sqrt(squared_norm(trusted.column(j)));
    for (i64 i = 0; i < trusted.rows; ++i) {
      if (tested(i, j) != trusted(i, j) && !(std::abs(tested(i, j) - trusted(i, j)) <= 1e-6 * size))
        throw DeviceError("the GPU and the CPU disagree about the linear model's " + work);
    }
  }
}

void require_same_products(const Products& tested, ConstBlock x) {
  constexpr int probes = 2;
  Matrix wide(x.columns, probes);
  LaneRandom<double>(0, Purpose::gibbs, 0, 0).fill_normal(wide.all().values, probes * x.columns);
  Matrix narrow(x.rows, probes);
  Matrix tested_narrow = narrow;
  multiply(x, wide.all(), narrow.all());
  tested.times(wide.all(), tested_narrow.all());
  require_close(tested_narrow.all(), narrow.all(), "products");

  Matrix back = wide;
  Matrix tested_back = wide;
  multiply_transposed(x, narrow.all(), back.all());
  tested.transposed_times(narrow.all(), tested_back.all());
  require_close(tested_back.all(), back.all(), "products");

  // The Gram matrix is judged by its product with the probes, which costs the CPU far less.
  Matrix gram(x.rows, x.rows);
  tested.gram(wide.column(0), gram.all());
  for (i64 j = 0; j < x.rows; ++j) {
    for (i64 i = 0; i < j; ++i) gram(i, j) = gram(j, i);
  }
  multiply(gram.all(), narrow.all(), tested_narrow.all());
  for (int k = 0; k < probes; ++k) {
    for (i64 j = 0; j < x.columns; ++j) back(j, k) *= wide(j, 0) * wide(j, 0);
  }
  multiply(x, back.all(), narrow.all());
  require_close(tested_narrow.all(), narrow.all(), "Gram matrix");
}

void require_same_density(const Target& target, Backend& tested, Backend& trusted) {
  for (const Space space : {Space::natural, Space::unconstrained}) {
    require_close(answers_of(target, space, tested).all(), answers_of(target, space, trusted).all(),
                  "density");
  }
}

}  // namespace tercet::linear
