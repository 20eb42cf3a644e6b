// The parts of a reference, each with its own Markov chains, and the launches that use them.
#pragma once

#include <cmath>
#include "host/samplers/call_log.hpp"
#include "host/stats/particles.hpp"
#include "host/stats/transport/map.hpp"

namespace tercet::smc {

struct Part {
  TransportMap map;
  double log_mass;
  ReferencePart tuning = {};
  std::vector<double> states = {};  // Of its chains, as AnnealShape lays them out.
  Particles draws = {};             // Their latest, as [chain][draw].
  Particles tail_draws = {};        // Of scouts, which its map must cover too.
  Particles heavy_draws = {};       // Importance draws of high weight, from which scouts may start.
  double between = 1;               // share_between_chains() of its draws.
  int length = 16;                  // Of each chain in a round of fitting.
  int rounds = 0;
  int idle_rounds = 0;  // Since its mass last clearly rose, which it did to this.
  double most_log_mass = -infinity();
  int refits = 0;  // For the sake of scouts.
  bool is_settled = false;
  bool is_visitor = false;  // It started at a summit, which may belong to another part's mode.

  int chains() const {
    return static_cast<int>(states.size()) / AnnealShape::state_size(map.dim());
  }
  // Each chain has forgotten its start several times over.
  bool has_mixed() const { return between < 0.25; }
};

// The chains of a lighter part need not mix.
inline constexpr double least_part_weight = 1e-3;

using PartList = std::vector<int>;

class Population {
 public:
  explicit Population(CallLog& log);

  std::vector<Part> parts;

  int dim() const { return context_.dim(); }
  const Prior* priors() const { return priors_.data(); }
  bool has_gradient() const { return context_.target.has_gradient; }
  PartList all() const;

  // Sets the parts' shares from their masses. Call it after any change of the parts or their maps.
  void update();
  // The sum of the parts' masses, and one part's share of it.
  double log_z() const { return log_z_; }
  double weight_of(const Part& part) const { return std::exp(part.log_mass - log_z_); }

  // ln q at some points, and for each a part drawn by its responsibility there.
  std::vector<double> log_densities(std::span<const double> points) const;
  void draw_labels(Particles& particles) const;

  // Returns states at the rows' points, with their densities.
  std::vector<double> evaluate(const Particles& at, bool with_gradient);

  // Moves the chains of some parts until their steps suit them.
  void tune(const PartList& which, int most_launches = 16);
  // Adds so many draws to each of their chains, after dropping the old ones unless `extends`.
  void advance(const PartList& which, int length, bool extends = false);

  // Fresh draws, numbered from `first` within the stream, with their weights after this many
  // stages.
  Particles anneal(u64 stream, u32 first, int count, int stages);
  // The log weights that those paths would have, if they ended at these draws of the posterior.
  std::vector<double> anneal_back(const Particles& draws, int stages);

  double calls_per_move() const;
  u64 new_stream() { return hash_of({1.0 * ++streams_}, context_.settings.seed); }

 private:
  struct Launch {
    u64 stream;
    ParticleStart start;
    int workers;
    int stages;
    bool with_gradient;
    std::span<const double> betas = {};
    u32 first_particle = 0;
    u32 first_stage = 0;
  };
  struct Outcome {
    std::vector<double> rows;
    std::vector<MoveTally> tallies;
  };

  Outcome launch(const Launch& launch, std::vector<double>& states);
  std::vector<double> run_job(const Launch& launch, std::vector<double> states,
                              std::span<const ReferencePart> tunings);
  Outcome move_chains(const PartList& which, u64 stream, int first_stage, int stages);
  std::vector<ReferencePart> tunings() const;

  CallLog& log_;
  RunContext& context_;
  std::vector<Prior> priors_;
  std::vector<double> numbers_;  // Of all maps.
  double log_z_ = -infinity();
  u64 numbers_hash_ = 0;
  u32 streams_ = 0;
};

}  // namespace tercet::smc
