// Draws of a run's observations, at draws from its posterior or its prior.
#pragma once

#include "host/app/prediction/request.hpp"
#include "host/base/interrupt.hpp"
#include "host/io/results/run_record.hpp"
#include "host/models/prediction/predictor.hpp"

namespace tercet {

struct DrawPlan {
  u64 seed = 0;
  int chains = 1;
  std::vector<std::size_t> picks = {};  // Rows of the run's draws, chain after chain.
  std::string note = {};
};

// `width` counts the numbers that each draw takes. Throws InputError.
DrawPlan plan_draws(const PredictionRequest& request, u64 run_seed, int chains, i64 length,
                    i64 width);

struct Prediction {
  bool is_prior = false;
  bool is_new = false;
  bool is_of_sound_run = true;
  DrawPlan plan = {};
  std::vector<Response> responses = {};
  std::vector<std::string> notes = {};
  std::vector<std::string> names = {};  // Of the parameters and derived quantities.
  // These two go draw after draw.
  std::vector<double> points = {};
  std::vector<double> values = {};

  i64 count() const { return std::ssize(plan.picks); }
  i64 width() const { return std::ssize(values) / count(); }
};

// Throws InputError.
Prediction predict(const RunRecord& run, const PredictionRequest& request,
                   Interrupt interrupt = {});

}  // namespace tercet
