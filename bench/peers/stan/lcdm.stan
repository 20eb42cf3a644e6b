// The reduction to a few nodes of problems/supernovae/distance_fit.hpp.
data {
  int K;
  vector[K] cubes;
  matrix[K, K] integration;
  matrix[K, K] R;
  vector[K] q;
}
parameters {
  real<lower=0.05, upper=0.6> Om;
  real<lower=55, upper=85> H0;
}
model {
  target += -0.5 * squared_distance(q, R * log(integration * inv_sqrt(1 + Om * (cubes - 1)) / H0));
}
