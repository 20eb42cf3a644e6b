data {
  int T;
  vector[T] y;
}
parameters {
  real mu;
  real phi;
  real theta;
  real<lower=0> sigma;
}
model {
  vector[T] errors = y - mu - phi * append_row(mu, y[1 : T - 1]);
  real weight = -theta;
  for (t in 2 : T) {
    errors[t] = fma(weight, errors[t - 1], errors[t]);
  }
  mu ~ normal(0, 10);
  phi ~ normal(0, 2);
  theta ~ normal(0, 2);
  sigma ~ cauchy(0, 2.5);
  errors ~ normal(0, sigma);
}
