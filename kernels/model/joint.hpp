// Distributions of vectors and of correlation matrices. One of vectors has:
//   prepared(m)        itself, after the work that needs the context;
//   normalizer(size)   the part of the log density that does not depend on x;
//   kernel(x, work)    the rest. It may overwrite `work`, an array of the size of x.
#pragma once

#include "kernels/model/numerics/cholesky.hpp"
#include "kernels/model/univariate.hpp"

namespace tercet::model {
namespace family {

template <class Of>
concept Joint = requires {
  typename Of::IsJoint;
};

struct OfVectors {
  using IsJoint = void;
};

// A single number stands for a vector of any size.
template <class... A>
TERCET_HD void require_fit(int size, const A&... arguments) {
  merged_size(0, size, common_size(0, arguments...));
}

template <Operand Alpha>
struct Dirichlet : OfVectors {
  Alpha alpha;

  TERCET_HD Dirichlet prepared(auto& /*m*/) const { return *this; }

  TERCET_HD auto normalizer(int size) const {
    require_fit(size, alpha);
    const auto shapes = lazy(size, [&](int k) { return element(alpha, k); });
    const auto each = [&](int k) { return valid_if(shapes[k] > 0.0, ln_gamma(shapes[k])); };
    return ln_gamma(sum(shapes)) - sum(lazy(size, each));
  }

  template <Vector X>
  TERCET_HD auto kernel(const X& x, const auto& /*work*/) const {
    const auto is_whole = fabs(sum(x) - 1.0) < 1e-6;
    if constexpr (Constant<decltype(element(x, 0))>)
      require(is_whole, "the shares of a Dirichlet do not sum to 1. Divide them by their sum", 0);
    const auto each = [&](int k) {
      const auto share = element(x, k);
      return select(share < 0.0, -inf, times_log(element(alpha, k) - 1.0, share));
    };
    return select(is_whole, sum(lazy(x.size(), each)), -inf);
  }
};

// Counts of each outcome, given their total. The chances need not be normalised.
template <Vector Chances>
struct Multinomial : OfVectors {
  Chances chances;

  TERCET_HD Multinomial prepared(auto& /*m*/) const { return *this; }

  TERCET_HD double normalizer(int size) const {
    require_fit(size, chances);
    return 0;
  }

  template <Vector X>
  TERCET_HD auto kernel(const X& x, const auto& /*work*/) const {
    const auto each = [&](int k) {
      const auto count = element(x, k);
      require_count(count, "a multinomial count in the data is not a whole number from 0");
      return times_log(count, element(chances, k)) - log_factorial(count);
    };
    return sum(lazy(x.size(), each)) + log_factorial(sum(x)) - sum(x) * log(sum(chances));
  }
};

template <class Real>
struct Correlation {
  CholeskyFactor<Real> factor;

  TERCET_HD int rows() const { return factor.rows(); }

  TERCET_HD Real operator()(Position i, Position j) const {
    return dot(lazy(rows(), [&](int k) { return factor(i, k); }),
               lazy(rows(), [&](int k) { return factor(j, k); }));
  }
};

// The density of a correlation matrix is in proportion to its determinant to the power eta - 1.
template <Scalar Eta>
struct LKJ {
  Eta eta;
};

// The covariance is S L L' S, where S is diagonal with the scales. Until it is prepared, the factor
// L may be the Matrix L L'.
template <Operand Mean, Operand Scale, class Factor>
struct MultiNormal : OfVectors {
  Mean mean;
  Scale scale;
  Factor factor;

  TERCET_HD auto prepared([[maybe_unused]] auto& m) const {
    if constexpr (is_same<Factor, Matrix>) {
      return MultiNormal<Mean, Scale, CholeskyFactor<double>>{{}, mean, scale, cholesky(m, factor)};
    } else {
      return *this;
    }
  }

  TERCET_HD auto normalizer(int size) const {
    static_assert(!is_same<Factor, Matrix>,
                  "a function of the row cannot factor a matrix. Write auto L = cholesky(m, C) "
                  "outside it, and give L to MultiNormal()");
    require_fit(merged_size(0, size, factor.rows()), mean, scale);
    const auto each = [&](int k) { return log(element(scale, k) * factor(k, k)); };
    return -size * half_log_two_pi - sum(lazy(size, each));
  }

  template <Vector X, class Real>
  TERCET_HD Real kernel(const X& x, const ArrayView<Real>& work) const {
    for (int k = 0; k < work.size(); ++k)
      work[k] = (element(x, k) - element(mean, k)) / element(scale, k);
    numerics::substitute_forwards(factor, work);
    return -0.5 * sum(square(work));
  }
};

}  // namespace family

// `alpha` is a vector, or one number for all.
template <Operand Alpha>
TERCET_HD auto Dirichlet(const Alpha& alpha) {
  return family::Dirichlet<decltype(hold(alpha))>{{}, hold(alpha)};
}

template <Vector Chances>
TERCET_HD auto Multinomial(const Chances& chances) {
  return family::Multinomial<decltype(hold(chances))>{{}, hold(chances)};
}

template <Scalar Eta>
TERCET_HD auto LKJ(const Eta& eta) {
  return family::LKJ<decltype(element(eta, 0))>{element(eta, 0)};
}

// The matrix is a Matrix of data, a cholesky() or an m.correlation().
template <Operand Mean, Operand Scale, class Square>
TERCET_HD auto MultiNormal(const Mean& mean, const Scale& sd, const Square& correlation) {
  static_assert(
      requires { correlation.rows(); },
      "MultiNormal() needs a matrix: m.matrix(), cholesky() or m.correlation(). For "
      "independent elements, write Normal()");
  if constexpr (requires { correlation.factor; }) {
    return MultiNormal(mean, sd, correlation.factor);
  } else {
    return family::MultiNormal<decltype(hold(mean)), decltype(hold(sd)), Square>{
        {}, hold(mean), hold(sd), correlation};
  }
}

template <Operand Mean, class Square>
TERCET_HD auto MultiNormal(const Mean& mean, const Square& covariance) {
  return MultiNormal(mean, 1.0, covariance);
}

// Of the whole vector. It takes the context for its working memory.
template <class Context, family::Joint Of, Vector X>
TERCET_HD auto log_density(Context& m, const Of& of, const X& x) {
  const auto ready = of.prepared(m);
  const auto normalizer = ready.normalizer(x.size());
  const ArrayView<typename Context::Real> work = m.array(x.size());
  return normalizer + ready.kernel(x, work);
}

}  // namespace tercet::model
