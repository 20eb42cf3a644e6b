data {
  int<lower=1> K;
  matrix[K, K] precision;
}
parameters {
  vector[K] x;
}
model {
  // multi_normal_prec would factorise the matrix at every evaluation.
  target += -0.5 * dot_product(x, precision * x);
}
