// One whole run: sampling, and what the answer means for the fit.
#pragma once

#include <optional>

#include "host/inference/processor.hpp"
#include "host/models/setup.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

struct Run {
  Settings settings;
  Result result;
  std::string_view device;
  int threads = 0;
  std::optional<Traffic> traffic;  // Of a GPU, with the checks before the run.
  std::optional<Setup> centered;   // What the latent draws are of, if not the model as declared.

  double total_seconds = 0;  // Before it was resumed. The caller adds the rest.
};

Run run_model(const Setup& setup, const Settings& settings, Backend& backend, ThreadPool& pool,
              const Progress& progress = {}, const RunControl& control = {});

}  // namespace tercet
