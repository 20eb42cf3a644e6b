data {
  int n;
  int K;
  matrix[K, K] XX;
  vector[K] Xy;
  real yy;
}
parameters {
  vector[K] beta;
  real<lower=0, upper=1000> sigma;
}
model {
  beta ~ normal(0, 100);
  target += -n * log(sigma) - (yy + dot_product(beta, XX * beta - 2 * Xy)) / (2 * square(sigma));
}
