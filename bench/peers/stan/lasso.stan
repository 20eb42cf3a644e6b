data {
  int n;
  int K;
  matrix[K, K] XX;
  vector[K] Xy;
  real yy;
}
parameters {
  vector[K] beta;
  real<lower=0> sigma;
  real<lower=0> lambda2;
}
model {
  target += inv_gamma_lupdf(square(sigma) | 5e-5, 5e-5) + log(sigma);
  lambda2 ~ exponential(0.1);
  beta ~ double_exponential(0, inv_sqrt(lambda2));
  target += -n * log(sigma) - (yy + dot_product(beta, XX * beta - 2 * Xy)) / (2 * square(sigma));
}
