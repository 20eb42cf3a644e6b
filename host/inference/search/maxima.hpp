// The distinct maxima that a search has found.
#pragma once

#include "host/inference/search/starts.hpp"

namespace tercet::search {

class Maxima {
 public:
  explicit Maxima(Landscape& landscape) : landscape_(landscape) {}

  // By falling mass.
  std::span<const Maximum> all() const { return all_; }
  std::span<const Maximum> heaviest() const;
  const Maximum& best() const { return all_.front(); }
  double log_mass() const;
  bool is_notable(const Maximum& maximum) const;
  // In the sds of the maximum's candidate.
  double squared_radius(const Maximum& maximum, std::span<const double> point) const;

  // Returns how many new maxima the climbs found. Unless `takes_all`, it looks closely at only some
  // of the places where they end.
  int climb_from(Starts starts, bool takes_all = false);
  // Runs climbs until they end, or come to a known maximum.
  std::vector<Climb> climbs_from(Starts starts);
  void insert(Maximum maximum);

  // Marks those that lie along the neck or ridge of a heavier one, and drops them if they are
  // light.
  void mark_followers();

  // Those that are high enough to matter. Joining and moving maxima are guesses, so the samplers
  // must still account for these.
  std::vector<Summit> summits() const;

  int round = 0;  // Which the next ones are found in.

 private:
  Maximum* explanation_of(const Point& point, double value);
  Maximum* twin_of(const Candidate& candidate);
  Maximum* joined_to(std::span<const double> point, double value, double most_depth,
                     std::size_t among);
  double squared_distance(const Point& point) const;
  bool is_low(double log_density) const;
  bool is_low(const Climb& climb) const;
  bool is_worth_moving(const Candidate& candidate) const;
  Maximum approximate(const Climb& stopped);
  bool add(const Climb& climb, int& moves_left);

  Landscape& landscape_;
  std::vector<Maximum> all_;
  std::vector<Summit> summits_;
};

}  // namespace tercet::search
