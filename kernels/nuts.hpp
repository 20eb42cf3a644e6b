// The No-U-Turn sampler as a state machine that takes one gradient per step.
//
// Multinomial sampling along the trajectory (Betancourt 2017), with three U-turn checks at each
// merge: across both halves, and across each half extended by the nearest point of the other.
// Momenta are whitened by the metric's factor F (inverse metric = F F'), so they are standard
// normal and every check is a plain dot product. With a curved metric the trajectory lies in the
// curve's coordinates, while states and draws stay in the posterior's.
#pragma once

#include "kernels/curve.hpp"
#include "kernels/hamiltonian/chains.hpp"
#include "kernels/random.hpp"

namespace tercet {

struct NutsJob : HamiltonianJob {
  static constexpr int deepest = 14;

  TERCET_HD static constexpr int scratch_size(int dim) {
    return (13 + Curve<int>::work_vectors + 3 * deepest) * dim;
  }

  // Set only while warm-up approaches the posterior, since it breaks detailed balance. Far away,
  // the energy error grows with the gain in ln p and would refuse the very steps that lead there.
  // So half of any gain beyond 20 + dim is added to a point's log weight.
  bool descending;
  bool has_periodic;
  bool curved;  // The factor's numbers are then a Curve.

  template <class Dim, class Team>
  class Worker;
};

template <class Dim, class Team>
class NutsJob::Worker {
 public:
  TERCET_HD Worker(const NutsJob& job, int chain, Dim dim, double* scratch, Team team)
      : job_(job),
        scratch_(scratch),
        factor_(job.factors + i64{chain} * job.factor_stride),
        step_size_(job.step_sizes[chain * job.step_stride]),
        chain_(chain),
        dim_(dim),
        team_(team) {
    const double* state = stored_state();
    copy_state(vector(sample), state);
    sample_.log_density = state[2 * dim_];
    if (job.log_likes != nullptr) sample_.log_like = job.log_likes[chain];
    if (job_.iterations > 0) begin_trajectory();
  }

  TERCET_HD const double* propose() {
    if (iteration_ == job_.iterations) {
      store();
      return nullptr;
    }
    double* position = edge(side_, edge_position);
    double* momentum = edge(side_, edge_momentum);
    const double* force = edge(side_, edge_force);
    const double step = signed_step();
    each([&](int i) { momentum[i] += 0.5 * step * force[i]; });
    team_.barrier();
    drift(position, step, momentum);
    team_.barrier();
    if (job_.curved)
      log_volume_ = by_leader([&] { return curve().forward(position, vector(work)); });
    return proposed();
  }

  TERCET_HD void tell(const Answer& answer) {
    double* momentum = edge(side_, edge_momentum);
    double* force = edge(side_, edge_force);
    const double step = signed_step();
    whiten([&](int i) { return answer.extra(i); }, force);
    double norm2 = 0;
    each([&](int i) {
      momentum[i] += 0.5 * step * force[i];
      norm2 += momentum[i] * momentum[i];
    });
    double log_weight =
        initial_energy_ + answer.log_density() + log_volume_ - 0.5 * team_.sum(norm2);
    if (job_.descending) {
      log_weight += 0.5 * larger(answer.log_density() - sample_.log_density - 20 - dim_, 0.0);
      if (overshoots_bound(edge(side_, edge_position))) log_weight = -infinity();
    }
    ++steps_;
    if (!(log_weight > -divergent_energy_error)) {
      ++tally_.divergences;
      return end_trajectory(true);
    }
    // The cap acts only far from equilibrium, where the weight would overflow.
    const double weight = exp(smaller(log_weight, 600.0));
    acceptance_ += smaller(weight, 1.0);
    subtree_weight_ += weight;
    if (leaf_ == 0 || random_.coarse_uniform() * subtree_weight_ < weight)
      pick_leaf(answer, initial_energy_ - log_weight);
    add_leaf();
  }

 private:
  // Vectors in the scratch. A state is two: position and gradient. Level k of the stack holds the
  // finished subtree of 2^k points that awaits its sibling: momentum sum, first and last momentum.
  enum : int {
    sample = 0,
    candidate = 2,
    edges = 4,
    tree_sum = 10,
    span_sum = 11,
    work = 12,
    curve_work = 13,
    stack = curve_work + Curve<int>::work_vectors
  };
  enum : int { edge_position, edge_momentum, edge_force };
  enum : int { level_sum, level_first, level_last };

  // The numbers that go with the vectors of the sample or the candidate.
  struct Scalars {
    double log_density = 0;
    double log_like = 0;
    double energy = 0;
  };

  TERCET_HD double* vector(int index) const { return scratch_ + index * dim_; }
  TERCET_HD double* edge(int side, int part) const { return vector(edges + 3 * side + part); }
  TERCET_HD double* level(int k, int part) const { return vector(stack + 3 * k + part); }
  TERCET_HD double signed_step() const { return (2 * side_ - 1) * step_size_; }
  TERCET_HD double* stored_state() const { return job_.states + i64{chain_} * state_size(dim_); }

  TERCET_HD Curve<Dim> curve() const { return {factor_, dim_, vector(curve_work)}; }
  TERCET_HD const double* proposed() const {
    return job_.curved ? vector(work) : edge(side_, edge_position);
  }

  // The team's first thread does work that cannot be shared, and every thread gets the result.
  template <class Body>
  TERCET_HD double by_leader(const Body& body) const {
    return team_.sum(team_.rank() == 0 ? body() : 0.0);
  }

  template <class Body>
  TERCET_HD void each(const Body& body) const {
    for (int i = team_.rank(); i < dim_; i += team_.size()) body(i);
  }

  TERCET_HD void copy_state(double* to, const double* from) const {
    each([&](int i) {
      to[i] = from[i];
      to[dim_ + i] = from[dim_ + i];
    });
  }

  TERCET_HD Factor<Dim, Team> factor() const {
    return {factor_, job_.dense, job_.rank, dim_, team_};
  }

  TERCET_HD void drift(double* position, double step, const double* momentum) const {
    if (job_.curved) return each([&](int i) { position[i] += step * momentum[i]; });
    factor().drift(position, step, momentum, vector(work));
  }

  template <class Gradient>
  TERCET_HD void whiten(const Gradient& gradient, double* force) const {
    if (!job_.curved) return factor().whiten(gradient, force);
    if (team_.rank() == 0) curve().pull_back(gradient, force);
    team_.barrier();
  }

  TERCET_HD void begin_trajectory() {
    const u32 iteration = job_.number_of(iteration_);
    double* momentum = vector(tree_sum);
    team_.barrier();
    for (int i = 2 * team_.rank(); i < dim_; i += 2 * team_.size()) {
      Random(job_.seed, Purpose::momentum, chain_, iteration, i / 2)
          .fill_normal(momentum + i, i + 1 < dim_ ? 2 : 1);
    }
    team_.barrier();
    const double* position = vector(sample);
    const double* gradient = vector(sample + 1);
    if (job_.curved) {
      log_volume_ = by_leader([&] { return curve().inverse(position, vector(work)); });
      position = vector(work);
    }
    whiten([&](int i) { return gradient[i]; }, edge(0, edge_force));
    double norm2 = 0;
    each([&](int i) {
      edge(0, edge_position)[i] = edge(1, edge_position)[i] = position[i];
      edge(0, edge_momentum)[i] = edge(1, edge_momentum)[i] = momentum[i];
      edge(1, edge_force)[i] = edge(0, edge_force)[i];
      norm2 += momentum[i] * momentum[i];
    });
    sample_.energy = initial_energy_ = 0.5 * team_.sum(norm2) - sample_.log_density - log_volume_;
    random_ = Random(job_.seed, Purpose::tree, chain_, iteration);
    directions_ = random_.bits();
    tree_weight_ = 1;
    acceptance_ = 0;
    steps_ = 0;
    depth_ = 0;
    begin_subtree();
  }

  // The tree so far goes on the stack, as the left sibling of the subtree to come.
  TERCET_HD void begin_subtree() {
    side_ = static_cast<int>(directions_ >> depth_ & 1);
    leaf_ = 0;
    subtree_weight_ = 0;
    push(depth_, vector(tree_sum), edge(1 - side_, edge_momentum), edge(side_, edge_momentum));
  }

  TERCET_HD void push(int k, const double* sum, const double* first, const double* last) const {
    each([&](int i) {
      level(k, level_sum)[i] = sum[i];
      level(k, level_first)[i] = first[i];
      level(k, level_last)[i] = last[i];
    });
  }

  // One coordinate's gain must not pay for flinging another against a bound, where the transform
  // is flat and no force brings it back.
  TERCET_HD bool overshoots_bound(const double* position) const {
    double flung = 0;
    each([&](int i) {
      const Prior& prior = job_.priors[i];
      const bool bounded = !prior.periodic && (prior.has_low() || prior.has_high());
      flung += bounded && fabs(position[i]) > larger(fabs(vector(sample)[i]), 3.0) + 2 ? 1 : 0;
    });
    return team_.sum(flung) > 0;
  }

  TERCET_HD void pick_leaf(const Answer& answer, double energy) {
    const double* position = proposed();
    each([&](int i) {
      vector(candidate)[i] = position[i];
      vector(candidate + 1)[i] = answer.extra(i);
    });
    candidate_ = {answer.log_density(), answer.log_like, energy};
  }

  // Merges like the carries of a binary counter: once for each trailing 1 of the leaf's number.
  TERCET_HD void add_leaf() {
    const double* last = edge(side_, edge_momentum);
    const double* first = last;
    const double* sum = last;
    int k = 0;
    for (; (leaf_ >> k & 1) != 0; ++k) {
      if (merge_turns(k, sum, first, last, vector(span_sum))) return end_trajectory();
      sum = vector(span_sum);
      first = level(k, level_first);
    }
    if (k < depth_) {
      push(k, sum, first, last);
      ++leaf_;
      return;
    }
    // Biased progressive sampling favours the new half.
    if (random_.coarse_uniform() * tree_weight_ < subtree_weight_) {
      copy_state(vector(sample), vector(candidate));
      sample_ = candidate_;
    }
    tree_weight_ += subtree_weight_;
    if (merge_turns(k, sum, first, last, vector(tree_sum))) return end_trajectory();
    if (++depth_ < job_.max_depth) return begin_subtree();
    ++tally_.depth_limit_hits;
    end_trajectory();
  }

  // Joins the span (sum, first, last) to its left sibling at level k. Says if the whole turns.
  TERCET_HD bool merge_turns(int k, const double* sum, const double* first, const double* last,
                             double* merged_sum) const {
    const double* left_sum = level(k, level_sum);
    const double* left_first = level(k, level_first);
    const double* left_last = level(k, level_last);
    double dots[6] = {};

    each([&](int i) {
      const double whole = left_sum[i] + sum[i];
      const double early = left_sum[i] + first[i];
      const double late = left_last[i] + sum[i];
      dots[0] += whole * left_first[i];
      dots[1] += whole * last[i];
      dots[2] += early * left_first[i];
      dots[3] += early * first[i];
      dots[4] += late * left_last[i];
      dots[5] += late * last[i];
      merged_sum[i] = whole;
    });
    double least = infinity();
    for (const double dot : dots) least = smaller(least, team_.sum(dot));
    return least <= 0 || (job_.has_periodic && completes_circle(merged_sum));
  }

  // Along an angle that the data leave free there is no turn, so a full circle counts as one.
  TERCET_HD bool completes_circle(const double* momentum_sum) const {
    double laps = 0;
    each([&](int i) {
      const double travel = step_size_ * momentum_sum[i] * factor_[job_.dense ? i * dim_ + i : i];
      laps += job_.priors[i].periodic && fabs(travel) > two_pi ? 1 : 0;
    });
    return team_.sum(laps) > 0;
  }

  TERCET_HD void end_trajectory(bool diverged = false) {
    tally_.acceptance += acceptance_ / steps_;
    tally_.gradients += steps_;
    const DrawSink& sink = job_.sink;
    if (sink.values != nullptr) {
      each([&](int i) {
        const Prior& prior = job_.priors[i];
        sink.write(i, chain_, iteration_,
                   prior.value(prior.from_unconstrained(vector(sample)[i]).natural));
      });
    }
    if (sink.traits > 0 && team_.rank() == 0) {
      sink.write(dim_ + trait_log_like, chain_, iteration_, sample_.log_like);
      if (sink.traits == trait_count) {
        sink.write(dim_ + trait_energy, chain_, iteration_, sample_.energy);
        sink.write(dim_ + trait_acceptance, chain_, iteration_, acceptance_ / steps_);
        sink.write(dim_ + trait_steps, chain_, iteration_, diverged ? -steps_ : steps_);
      }
    }
    if (++iteration_ < job_.iterations) begin_trajectory();
  }

  TERCET_HD void store() const {
    double* state = stored_state();
    copy_state(state, vector(sample));
    if (team_.rank() != 0) return;
    state[2 * dim_] = sample_.log_density;
    if (job_.log_likes != nullptr) job_.log_likes[chain_] = sample_.log_like;
    job_.tallies[chain_] = tally_;
  }

  const NutsJob& job_;
  double* scratch_;
  const double* factor_;
  double step_size_;
  int chain_;
  Dim dim_;
  Team team_;
  Random random_;
  ChainTally tally_;
  Scalars sample_;
  Scalars candidate_;
  double initial_energy_ = 0;
  double log_volume_ = 0;  // Of the curve, at the last point.
  double tree_weight_ = 0;
  double subtree_weight_ = 0;
  double acceptance_ = 0;
  u32 directions_ = 0;
  int iteration_ = 0;
  int steps_ = 0;
  int depth_ = 0;
  int leaf_ = 0;
  int side_ = 0;
};

}  // namespace tercet
