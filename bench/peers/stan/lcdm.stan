data {
  int N;
  int K;
  vector[K] cubes;
  matrix[N, K] weights;
  vector[N] mu;
  vector[N] mu_err;
}
parameters {
  real<lower=0.05, upper=0.6> Om;
  real<lower=55, upper=85> H0;
}
model {
  mu ~ normal(5 / log(10) * (log(weights * inv_sqrt(1 + Om * (cubes - 1))) - log(H0)) + 25, mu_err);
}
