data {
  int N;
  int K;
  vector[K] cubes;
  matrix[N, K] weights;
  vector[N] mu;
  vector[N] mu_err;
}
transformed data {
  vector[K] logs = log(cubes);
}
parameters {
  real<lower=0.05, upper=0.6> Om;
  real<lower=-2.5, upper=-0.3> w;
}
model {
  vector[K] slopes = inv_sqrt(Om * cubes + (1 - Om) * exp((1 + w) * logs));
  mu ~ normal(5 / log(10) * log(weights * slopes) + (25 - 5 * log10(70)), mu_err);
}
