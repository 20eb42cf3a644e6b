// A header on some data, whose parameters take their values from a run's draws by name.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "host/io/results/run_record.hpp"
#include "host/models/header/data_entry.hpp"
#include "host/models/header/prediction/simulation.hpp"
#include "kernels/random.hpp"

namespace tercet {

using EntryKey = std::pair<std::string, model::DataKind>;
using Entries = std::map<EntryKey, std::shared_ptr<const DataEntry>>;

// What a header's run gives to every set of data.
struct FittedHeader {
  FittedHeader(SimulatingProgram program, std::string file, const RunRecord& run,
               std::span<const double> example);

  SimulatingProgram program;
  std::string file;  // For messages.
  std::unordered_map<std::string, int> columns;
  std::unordered_map<std::string, std::string> priors;
  std::vector<double> example;  // One of the draws.
};

struct Observation {
  Datum datum;
  Law law;           // Its chances are gone.
  double completed;  // A value that the datum allows, and that could have been simulated.
};

// Everything throws InputError.
class BoundModel {
 public:
  struct Options {
    ModelData* source = nullptr;  // Of what the entries lack.
    bool is_new = false;          // Its missing values are not those that the run imputed.
    // Precomputed columns that are shorter than its data keep the values that they have there.
    const BoundModel* keeps_constants_of = nullptr;
  };

  // Runs the model once, at the example.
  BoundModel(std::shared_ptr<const FittedHeader> header, Entries entries, const Options& options);

  // Observation k goes to values[places[k]]. These two are thread-safe.
  void simulate(const double* point, Random& random, std::span<const std::size_t> places,
                double* values) const;
  // As a PriorSampler.
  double draw_prior(Random& random, double* point) const;

  int longest_entry() const;

  std::shared_ptr<const FittedHeader> header;
  Entries entries;
  std::vector<Observation> observations;
  std::set<int> lines_passed_over;
  std::vector<std::string> unfitted;  // Parameters that the run lacks, other than missing values.
  std::string improper;               // A parameter whose prior is, if there is one.

 private:
  class Answers;
  class Survey;
  class Replication;

  struct Binding {
    int column = -1;
    Prior prior = {};
  };

  struct Item {
    double key;
    const Entries::value_type* entry;
  };

  std::string spell(model::Name name) const;
  int column_of(model::Name name) const;  // Of the draws, or -1.
  void run(Simulation& simulation) const;

  std::vector<Item> items_;
  std::deque<std::vector<double>> precomputed_;
  // By the hash of a name, and its element.
  std::unordered_map<u64, Binding> latents_;
  std::unordered_map<u64, Binding> outputs_;
};

}  // namespace tercet
