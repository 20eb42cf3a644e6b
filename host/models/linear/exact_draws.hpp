// Independent draws under normal priors: sigma with the coefficients integrated out, and then all
// the coefficients in one block.
#pragma once

#include "host/models/linear/normal_posterior.hpp"
#include "host/models/linear/sigma_posterior.hpp"

namespace tercet::linear {

struct ExactDraws {
  // The model must outlive it. Throws InputError.
  ExactDraws(const Regression& model, Backend& backend, ThreadPool& pool, u64 seed)
      : model(model),
        seed(seed),
        posterior(model, model.sds, pool),
        noise(posterior.spectrum(), model.noise),
        products(posterior.large_matrix(), backend.device(), backend.gpu()) {}

  // Writes `draws` draws of each of `chains` chains, which make one matrix product. `first_chain`
  // and `step` choose the random numbers. Thread-safe.
  void write(int first_chain, int chains, i64 draws, u32 step, DrawSink sink) const {
    Random random(seed, Purpose::gibbs, first_chain, step);
    std::vector<double> sigmas(chains * draws);
    for (double& sigma : sigmas) sigma = noise.quantile(random.uniform());
    Matrix values = posterior.draw(products, sigmas, seed, first_chain, step);
    for (i64 k = 0; k < values.columns(); ++k) model.back_transform().apply(&values(0, k));
    for (int j = 0; j < std::ssize(model.names); ++j) {
      for (int chain = 0; chain < chains; ++chain) {
        for (i64 draw = 0, k = chain; draw < draws; ++draw, k += chains)
          sink.write(j, first_chain + chain, draw, j < values.rows() ? values(j, k) : sigmas[k]);
      }
    }
  }

  const Regression& model;
  u64 seed;
  NormalPosterior posterior;
  SigmaPosterior noise;
  Products products;
};

}  // namespace tercet::linear
