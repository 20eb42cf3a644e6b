#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

struct EnsembleChoices {
  bool is_stretch_only = false;
  bool may_jump = true;  // To draws from the mixture of a search for modes.
  // Where these are unset, the run chooses from its ESS target and its autocorrelation time.
  std::optional<int> ensembles = {};
  std::optional<int> warmup = {};
  std::optional<int> draws = {};
};

// The usual or the classic preset, with the user's options. Throws InputError.
EnsembleChoices ensemble_choices(const Settings& settings);

Result run_ensemble(RunContext& context);

}  // namespace tercet
