functions {
  vector growth(real t, vector z, vector rate, vector hunt) {
    return [(rate[1] - hunt[1] * z[2]) * z[1], (hunt[2] * z[1] - rate[2]) * z[2]]';
  }
}
data {
  int N;
  array[N] real ts;
  vector[2] y_init;
  array[N, 2] real y;
}
parameters {
  vector<lower=0>[2] rate;
  vector<lower=0>[2] hunt;
  vector<lower=0>[2] z_init;
  vector<lower=0>[2] sigma;
}
model {
  array[N] vector[2] z = ode_rk45_tol(growth, z_init, 0, ts, 1e-6, 1e-6, 20000, rate, hunt);
  rate ~ normal(1, 0.5);
  hunt ~ normal(0.05, 0.05);
  z_init ~ lognormal(log(10), 1);
  sigma ~ lognormal(-1, 1);
  y_init ~ lognormal(log(z_init), sigma);
  for (k in 1 : 2) {
    y[ : , k] ~ lognormal(log(z[ : , k]), sigma[k]);
  }
}
