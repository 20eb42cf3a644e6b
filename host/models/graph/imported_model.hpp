// A model from a probabilistic language, which brings its own names and priors.
#pragma once

#include "host/models/graph/traced_likelihood.hpp"

namespace tercet {

struct ImportedModel {
  // What samplers see. A flat prior means that the real one stands in the likelihood.
  struct Latent {
    std::string name;
    std::string prior;
    bool is_shown;  // Otherwise outputs stand for it.
    bool can_be_centered;
  };

  std::vector<Latent> latents;
  std::vector<Output> outputs;
  std::vector<Shown> order;
  bool is_normalized;  // All the priors are proper, and integrate to 1.
  std::shared_ptr<const TracedLikelihood> traced;
  std::string hash;  // Of its values at a few points.
  // The same posterior, with these latents centred.
  std::function<std::shared_ptr<const ImportedModel>(const std::vector<bool>& which)> centered;
};

Setup set_up(const ModelRequest& request, const std::shared_ptr<const ImportedModel>& model);

}  // namespace tercet
