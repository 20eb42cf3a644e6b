data {
  int N;
  row_vector[N] y;
}
parameters {
  vector<lower=0, upper=1>[2] to_low;
  real<lower=0> low;
  real<lower=0> high;
}
model {
  low ~ normal(3, 1);
  high ~ normal(10, 1);
  target += hmm_marginal(-0.5 * square(append_row(y - low, y - high)),
                         append_col(to_low, 1 - to_low), [0.5, 0.5]');
}
