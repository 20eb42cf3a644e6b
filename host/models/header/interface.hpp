// What passes between Tercet and a compiled model.
#pragma once

#include "kernels/model/kernel.hpp"

namespace tercet {

class BatchFunction;

namespace model {
struct Observations;
}

enum class RowOrder { forwards, backwards, skip };

// An element of a vector of observations. Elsewhere in the model the count is 0.
struct RowPlace {
  int index;
  int count;
};

// Receives what a model declares, and answers with data and trial values.
class Declarations {
 public:
  virtual ~Declarations() = default;
  virtual model::Slot data(model::Key name, model::DataKind kind) = 0;
  virtual double* add_column(int size, int line) = 0;
  virtual double* add_normalizers(int size) = 0;
  virtual double latent(model::Name name, bool hidden, const Prior& prior) = 0;
  // Of a prior that is not a latent's own.
  virtual void require_valid(model::Name name, const Prior& prior) = 0;
  // That draws from these priors are in rising order. It is kept as a column of one.
  virtual double log_chance_of_order(const Prior* priors, int count) = 0;
  virtual void output(model::Name name, model::OutputKind kind) = 0;
  virtual void storage(int cells) = 0;
  virtual void observations(int count) = 0;
  virtual void observed(double value) = 0;
  // A function of the row may be run in any order, on any thread or not at all. Trials that do so
  // must leave the same traces: all terms and outputs, each with the row loop that it is in, or -1.
  virtual RowOrder row_order(int loop) = 0;
  virtual void trace(int loop, double value) = 0;
  virtual void prior_is_in_likelihood(model::Name name) = 0;
  virtual void declare(model::Annotation annotation, double span) = 0;
  // The latest `size` latents, as a vector at this address.
  virtual void latent_run(const double* values, int size) = 0;
  // A row of data, or a whole matrix, multiplies the vector at this address.
  virtual void product(ProductKind kind, const double* row, const double* vector,
                       RowPlace place) = 0;
  // Reports the operations for one value with its gradient, and the part of them that shards of
  // rows divide.
  virtual void operations(double all, double in_rows) = 0;
};

// A model on plain doubles.
struct ScalarProgram {
  void (*declare)(Declarations&);
  // Fills the outputs and, unless that is null, the log likelihood of each observation.
  void (*record)(const model::Layout&, const double* latents, void* cells, double* outputs,
                 model::Observations* pointwise);
};

// One evaluation in SIMD lanes, as a sum over shards of the rows. Sizes count doubles.
struct ShardedCall {
  // Writes the log likelihood and then, if there is room, its gradient.
  void (*run)(const void* kernel, int shard, const double* parameters, double* answer);
  const void* kernel;
  int parameters_size;
  int answer_size;
};

class Shards {
 public:
  virtual ~Shards() = default;
  // Returns the sum of the shards' answers, aligned for SIMD lanes.
  virtual const double* sum(const ShardedCall& call, const double* parameters) const = 0;
};

// A model compiled for speed.
struct FastProgram {
  int most_latents;

  // The caller owns the result. The layout's table, and `shards`, must outlive it.
  BatchFunction* (*make_batch)(const model::Layout&, const Prior* priors, const Shards* shards);
  // The length of tape that a gradient needs at these values.
  int (*tape_nodes)(const model::Layout&, const double* latents);
  // As ScalarProgram::record, less all that no output depends on.
  void (*outputs)(const model::Layout&, const double* latents, void* cells, double* outputs);
};

}  // namespace tercet
