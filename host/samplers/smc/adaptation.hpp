// Builds a reference: its parts' chains sample the posterior, and their maps are fitted to them, in
// turn. This is expectation-maximisation, with as many chains for a light part as for a heavy one.
#pragma once

#include "host/samplers/mode_search.hpp"
#include "host/samplers/smc/population.hpp"

namespace tercet::smc {

inline constexpr std::size_t most_parts = 128;

class Adaptation {
 public:
  Adaptation(CallLog& log, Population& population) : log_(log), population_(population) {}

  // Adds a settled part for each set of draws, which have equal weights. Correlated ones lie
  // together.
  void add_fitted(std::vector<Particles> sets, std::span<const double> shares);

  // Adds and settles a part for each candidate that matters and for some summits, unless the
  // reference covers them.
  // Returns findings if the search or the limit on parts may have left modes out. The search must
  // outlive this.
  Findings add_candidates(const ModeSearch& search);

  // Fits the parts that are not settled, until their chains mix and their maps stop gaining.
  void settle();

  // Extends the reference over the tails that find_uncovered() shows, and settles it. Says whether
  // there were any.
  bool cover_tails(bool only_traps);

  // Unsettles the parts that matter, for longer rounds.
  void widen();

  double most_calls = infinity();  // Of the log. No further round begins beyond them.

 private:
  static constexpr int most_rounds = 24;
  static constexpr int fewest_chains = 64;  // Of a part.

  int chains_per_part() const;
  FittedMap fit(const Particles& draws, const TransportMap* earlier = nullptr,
                bool tries_frame = false) const;
  bool may_go_on() const;
  bool is_covered(const Candidate& candidate, double most_log_weight) const;
  bool restore_abandoned();
  void add_candidate(const Candidate& candidate, bool is_visitor = false);
  bool add_summit(std::vector<Summit>& left);
  void settle_visitors();
  void visit(std::vector<Summit> summits);
  void start_chains(int k, const Particles& starts);
  bool may_frame_pay(double spread, i64 draws) const;
  void judge_round(Part& part) const;
  bool has_come_home(const Part& visitor) const;
  void split(int k);
  void prune();

  CallLog& log_;
  Population& population_;
  std::vector<const Candidate*> added_;
  int tail_parts_ = 0;
};

}  // namespace tercet::smc
