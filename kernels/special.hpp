// Special functions whose value in one SIMD lane does not depend on the other lanes.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

template <class T>
struct SineCosine {
  T sine;
  T cosine;
};

// Sine and cosine of 2 pi turns, to 1e-15. Whole turns drop out exactly, so a large phase costs
// neither time nor accuracy. Taylor series at half the angle, then the double-angle formulas.
template <class T>
TERCET_HD SineCosine<T> sincos_turns(const T& turns) {
  const T x = (turns - rint(turns)) * (two_pi / 2);
  const T y = x * x;
  const T y2 = y * y;
  const T y4 = y2 * y2;
  const T sine_low = (1.0 - y * (1.0 / 6)) + y2 * (1.0 / 120 - y * (1.0 / 5040));
  const T sine_middle =
      (1.0 / 362880 - y * (1.0 / 39916800)) + y2 * (1.0 / 6227020800 - y * (1.0 / 1307674368000));
  const T sine_high = 1.0 / 355687428096000 - y * (1.0 / 121645100408832000.0);
  const T cosine_low = (1.0 - y * 0.5) + y2 * (1.0 / 24 - y * (1.0 / 720));
  const T cosine_middle =
      (1.0 / 40320 - y * (1.0 / 3628800)) + y2 * (1.0 / 479001600 - y * (1.0 / 87178291200));
  const T cosine_high =
      (1.0 / 20922789888000 - y * (1.0 / 6402373705728000)) + y2 * (1.0 / 2432902008176640000.0);
  const T sine = x * (sine_low + y4 * (sine_middle + y4 * sine_high));
  const T cosine = cosine_low + y4 * (cosine_middle + y4 * cosine_high);
  const T twice_sine = sine + sine;
  return {twice_sine * cosine, 1.0 - twice_sine * sine};
}

template <class T>
TERCET_HD T normal_cdf(const T& x) {
  return 0.5 * erfc(x * -0.707106781186547524401);
}

// Abramowitz and Stegun 26.2.23, good to 4.5e-4, then two Halley steps.
template <class T>
TERCET_HD T normal_quantile(const T& probability) {
  const T tail = larger(smaller(probability, 1.0 - probability), T(1e-300));
  const T t = sqrt(-2.0 * log(tail));
  T x = (2.515517 + t * (0.802853 + t * 0.010328)) /
            (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
        t;
  for (int step = 0; step < 2; ++step) {
    const T newton = (normal_cdf(x) - tail) * exp(0.5 * x * x + half_log_two_pi);
    x -= newton / (1.0 + 0.5 * x * newton);
  }
  return select(probability > T(0.5), -x, x);
}

}  // namespace tercet
