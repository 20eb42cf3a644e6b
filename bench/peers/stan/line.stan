data {
  int N;
  vector[N] x;
  vector[N] y;
  vector[N] y_err;
}
transformed data {
  vector[N] variance = square(y_err);
}
parameters {
  real slope;
  real intercept;
  real<lower=0> scatter;
}
model {
  slope ~ normal(0, 10);
  intercept ~ normal(0, 100);
  scatter ~ normal(0, 5);
  y ~ normal(fma(slope, x, intercept), sqrt(variance + square(scatter)));
}
