// The reduction to a few nodes of problems/supernovae/distance_fit.hpp.
data {
  int K;
  vector[K] cubes;
  matrix[K, K] integration;
  matrix[K, K] R;
  vector[K] q;
}
transformed data {
  vector[K] logs = log(cubes);
  matrix[K, K] scaled = integration / 70;
}
parameters {
  real<lower=0.05, upper=0.6> Om;
  real<lower=-2.5, upper=-0.3> w;
}
model {
  vector[K] slopes = inv_sqrt(Om * cubes + (1 - Om) * exp((1 + w) * logs));
  target += -0.5 * squared_distance(q, R * log(scaled * slopes));
}
