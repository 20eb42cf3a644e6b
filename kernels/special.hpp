// Special functions whose value in one SIMD lane does not depend on the other lanes.
#pragma once

#include "kernels/lane_functions.hpp"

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

// Beyond 10 sds the asymptotic series is good to 1e-13, which xsimd's erfc is not.
template <class T>
TERCET_HD T log_normal_cdf(const T& x) {
  const T far = smaller(x, T(-10.0));
  const T y = 1.0 / (far * far);
  T series(1.0);
  for (int odd = 25; odd > 0; odd -= 2) series = 1.0 - static_cast<double>(odd) * y * series;
  return select(x < T(-10.0), log(series / -far) - 0.5 * far * far - half_log_two_pi,
                log(normal_cdf(x)));
}

// For x > 0: Stirling's series at x + 8, and the recurrence.
template <class T>
TERCET_HD T log_gamma(const T& x) {
  const auto small = x < T(8.0);
  const T low = select(small, x, T(1.0));
  T product = low;
  for (int k = 1; k < 8; ++k) product *= low + static_cast<double>(k);
  const T z = select(small, x + 8.0, x);
  const T y = 1.0 / (z * z);
  const T series =
      1.0 / 12 - y * (1.0 / 360 - y * (1.0 / 1260 -
                                       y * (1.0 / 1680 - y * (1.0 / 1188 - y * (691.0 / 360360)))));
  return (z - 0.5) * quick_log(z) - z + half_log_two_pi + series / z -
         quick_log(select(small, product, T(1.0)));
}

// The slope of log_gamma.
template <class T>
TERCET_HD T digamma(const T& x) {
  T sum(0.0);
  for (int k = 0; k < 8; ++k) sum += 1.0 / (x + static_cast<double>(k));
  const T z = x + 8.0;
  const T y = 1.0 / (z * z);
  return quick_log(z) - 0.5 / z -
         y * (1.0 / 12 - y * (1.0 / 120 - y * (1.0 / 252 - y * (1.0 / 240 - y * (1.0 / 132))))) -
         sum;
}

// Abramowitz and Stegun 26.2.23, good to 4.5e-4, then two Halley steps.
template <class T>
TERCET_HD T normal_quantile(const T& probability) {
  const T tail = larger(smaller(probability, 1.0 - probability), T(1e-300));
  const T t = sqrt(-2.0 * quick_log(tail));
  T x = (2.515517 + t * (0.802853 + t * 0.010328)) /
            (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
        t;
  for (int step = 0; step < 2; ++step) {
    const T newton = (normal_cdf(x) - tail) * quick_exp(0.5 * x * x + half_log_two_pi);
    x -= newton / (1.0 + 0.5 * x * newton);
  }
  return select(probability > T(0.5), -x, x);
}

}  // namespace tercet
