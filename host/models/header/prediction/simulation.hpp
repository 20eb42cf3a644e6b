// What passes between Tercet and a model that is compiled to simulate its data.
#pragma once

#include "host/models/prediction/law.hpp"
#include "kernels/model/names.hpp"
#include "kernels/prior.hpp"

namespace tercet {

// One observation. The true value of a censored one is on this side of it: -1 below, 1 above.
struct Datum {
  int line;
  double value;
  int side = 0;
};

// Answers one run of the model.
class Simulation {
 public:
  virtual ~Simulation() = default;
  // Whether this run draws the parameters from their prior, and leaves the observations out.
  virtual bool draws_prior() const = 0;
  virtual model::Slot data(model::Key name, model::DataKind kind) = 0;
  // The next precomputed column. `to_fill` is the same if the model must compute it, or else null.
  virtual const double* precomputed(int size, double*& to_fill) = 0;
  // Zeros, which last for the run.
  virtual double* cells(int size) = 0;
  // Memory that lasts until the next call.
  virtual double* scratch(int size) = 0;

  // Both return the run's draw of this name or, if it has none, one from the prior.
  virtual double latent(model::Name name, bool hidden, const Prior& prior) = 0;
  virtual double output(model::Name name, model::OutputKind kind, double from_prior) = 0;
  // For a parameter whose prior is not a latent's.
  virtual double draw(model::Name name, const Law& law) = 0;
  // The elements of this parameter cannot be drawn one without another.
  virtual void tie(model::Key name) = 0;
  // A term of the prior.
  virtual void weigh(double log_weight) = 0;

  // Returns the simulated value.
  virtual double observe(const Datum& datum, const Law& law) = 0;
  // A term of the likelihood that has no distribution of data.
  virtual void pass_over(int line) = 0;
};

struct SimulatingProgram {
  void (*run)(Simulation&);
};

}  // namespace tercet
