#include "bench/calibration/simulate.hpp"

#include <cmath>

#include "host/app/run/set_up.hpp"
#include "kernels/random.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

// A stream that no sampler uses.
Random stream(u64 seed) { return {seed, Purpose::resample, 1, 0}; }

double between(Random& random, double low, double high) {
  return std::lerp(low, high, random.uniform());
}

double log_between(Random& random, double low, double high) {
  return std::exp(between(random, std::log(low), std::log(high)));
}

enum class Cadence { nightly, seasons, any_time };

double observing_time(Random& random, Cadence cadence, double span) {
  double t = span * random.uniform();
  if (cadence == Cadence::any_time) return t;
  if (cadence == Cadence::seasons) t = span * (random.below(3) + 0.4 * random.uniform()) / 2.4;
  return std::round(t) + 0.0625 * random.normal_pair().sine;
}

// Simpson's rule.
double distance_modulus(double z, double om, double w) {
  constexpr int steps = 64;
  double sum = 0;
  for (int k = 0; k <= steps; ++k) {
    const double growth = 1 + z * k / steps;
    const double weight = k == 0 || k == steps ? 1 : 2 + 2 * (k % 2);
    sum += weight / std::sqrt(om * std::pow(growth, 3) + (1 - om) * std::pow(growth, 3 * (1 + w)));
  }
  return 25 + 5 * std::log10((1 + z) * 299792.458 / 70 * sum * z / (3 * steps));
}

}  // namespace

Setup simulate_sinusoid(u64 seed) {
  Random random = stream(seed);
  const bool reference_priors = seed % 2 == 1;
  const auto rows = static_cast<int>(log_between(random, 15, 121));
  const double span = log_between(random, 20, 300);
  const auto cadence = static_cast<Cadence>(random.below(3));
  const double amplitude = std::min(3.5, log_between(random, 3, 30) * std::sqrt(2.0 / rows));
  const double frequency = between(random, 0.1, 2.9);
  const double phase = random.uniform();
  const double jitter = reference_priors ? 0 : random.uniform();

  Data data = {{}, reference_priors};
  for (int k = 0; k < rows; ++k) {
    const double t = observing_time(random, cadence, span);
    const double error = between(random, 0.6, 1.4);
    const double noise = std::hypot(error, jitter) * random.normal_pair().sine;
    data.columns["t"].push_back(reference_priors ? t : t + 2460000);
    data.columns["y"].push_back(amplitude * sincos_turns(frequency * t + phase).sine + noise +
                                (reference_priors ? 0 : 17));
    data.columns["y_err"].push_back(error);
  }
  return set_up({"sinusoid"}, std::move(data));
}

Setup simulate_supernovae(u64 seed) {
  Random random = stream(seed);
  const bool lcdm = seed % 2 == 1;
  const auto rows = static_cast<int>(log_between(random, 20, 2000));
  const double farthest = between(random, 0.5, 2);
  const double om = between(random, 0.15, 0.45);
  const double w = lcdm ? -1 : between(random, -1.4, -0.7);
  Data data;
  for (int k = 0; k < rows; ++k) {
    const double z = between(random, 0.01, farthest);
    const double error = between(random, 0.1, 0.25);
    data.columns["z"].push_back(z);
    data.columns["mu"].push_back(distance_modulus(z, om, w) + error * random.normal_pair().sine);
    data.columns["mu_err"].push_back(error);
  }
  return set_up({lcdm ? "lcdm" : "wcdm"}, std::move(data));
}

}  // namespace tercet
