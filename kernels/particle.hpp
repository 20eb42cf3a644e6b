// Particles that move on the path q^(1 - beta) p^beta from a reference q to the posterior p.
//
// From a draw of q, the path gives an annealed importance weight (Neal 2001), and with a single
// stage a plain one. At beta = 1 throughout, a particle is a Markov chain.
//
// A particle belongs to one part k of the reference. Its target is q_k w^beta, where w = p / q, so
// the parts' targets add up to the whole, and no move has to cross between modes.
#pragma once

#include "kernels/job.hpp"
#include "kernels/transport.hpp"

namespace tercet {

// A particle's row holds its point and then these. Its state has the gradient after them.
struct ParticleRow {
  enum Field : int { log_ratio, log_like, log_density, label, size };
};

struct MoveTally {
  double trajectories = 0;  // Only those with the part's own step.
  // The acceptance that exact steps would have: the kicks see no wall, and no other part.
  double inside = 0;
  double acceptance = 0;
  double jumps = 0;
  double jump_acceptance = 0;
};

enum class ParticleStart { drawn, evaluated, continued };

struct AnnealShape : JobShape {
  // Its kernels are long, and gain little from a fixed dimension or a fused model.
  static constexpr bool is_general = true;
  static constexpr int particle_vectors = 9;
  TERCET_HD static constexpr int scratch_size(int dim) {
    return (particle_vectors + 1 + Reference::work_vectors) * dim;
  }
  TERCET_HD static constexpr int row_size(int dim) { return dim + ParticleRow::size; }
  TERCET_HD static constexpr int state_size(int dim) { return row_size(dim) + dim; }

  u64 seed;
  const Prior* priors;
  Reference reference;
  u32 first_particle;
  u32 first_stage;
  ParticleStart start;
  int stages;
  const double* betas;  // stages + 1 of them, rising or falling. Null for chains.
  double* states;       // Null for drawn particles.
  // Chains write [particle][stage]. Others write one row, whose log ratio is the path's weight.
  double* rows;
  MoveTally* tallies;
};

template <class T>
struct PointWeight {
  T log_base;   // Of y.
  T log_ratio;  // ln w.
  T log_own;    // Of its part's responsibility.
};

// For x = T(y) under the part `label`, where the posterior has `log_density`.
template <class T>
TERCET_HD PointWeight<T> weigh_point(const AnnealShape& job, int label, const T* x, const T* y,
                                     const T& log_density, const T& log_volume, T* work) {
  const T log_base = job.reference.map(label, job.dim, work).log_base(y);
  const T own_term = job.reference.parts[label].log_share + log_base - log_volume;
  const T ratio =
      log_density - job.reference.log_density(job.priors, x, job.dim, work, label, own_term);
  const T log_ratio = select(fabs(ratio) < T(infinity()), ratio, T(-infinity()));
  return {log_base, log_ratio, own_term + log_ratio - log_density};
}

// Fills the natural coordinates. Returns the log prior of x, or -inf if x may not go to the model.
// A model that gives gradients takes x itself, and adds the prior.
template <bool has_gradient, class T>
TERCET_HD T prepare_point(const AnnealShape& job, const T* x, T* natural) {
  T log_prior(0.0);
  T size = inner_product(x, x, job.dim);
  for (int i = 0; !has_gradient && i < job.dim; ++i) {
    Unconstrained<T> at = job.priors[i].from_unconstrained(x[i]);
    natural[i] = at.natural;
    log_prior += at.log_density;
    size += at.natural * at.natural;
  }
  return select(size + fabs(log_prior) < T(infinity()), log_prior, T(-infinity()));
}

// `log_prior` is from prepare_point().
template <bool has_gradient>
TERCET_HD double log_density_of(const Answer& answer, double log_prior) {
  const double sum = answer.log_like + (has_gradient ? answer.log_prior : log_prior);
  return fabs(sum) < infinity() ? sum : -infinity();
}

// A trajectory is Hamiltonian in y, split into an exact rotation for the reference and kicks by
// beta grad ln w (Shahbaba et al. 2014). One rotation without kicks is the preconditioned
// Crank-Nicolson move. A Student-t is a normal of random scale, which is drawn for each trajectory.
// A jump is a fresh draw from the part, and a dilation moves along the radius.
//
// The particle chooses its points in y, and its owner places and weighs them.
template <bool has_gradient>
class Particle {
 public:
  // `work` is for the reference, and is needed only here.
  TERCET_HD Particle(const AnnealShape& job, int index, double* scratch, double* work)
      : job_(job), scratch_(scratch), index_(index) {
    if (job.tallies != nullptr) job.tallies[index] = {};
    if (job.start == ParticleStart::drawn) {
      Random random(job.seed, Purpose::anneal, job.first_particle + index, ~u32{0});
      double choice = random.coarse_uniform();
      while (label_ + 1 < job.reference.count && (choice -= part().share) > 0) ++label_;
      map().draw_base(random, vector(whitened));
      return;
    }
    const double* state = job.states + i64{index} * AnnealShape::state_size(dim());
    copy(vector(here), state);
    copy(vector(there), state);
    copy(vector(gradient_here), state + AnnealShape::row_size(dim()));
    label_ = static_cast<int>(state[dim() + ParticleRow::label]);
    log_like_ = state[dim() + ParticleRow::log_like];
    log_density_ = state[dim() + ParticleRow::log_density];
    if (job.start == ParticleStart::evaluated) return;
    const MapView<double> own = job.reference.map(label_, dim(), work + dim());
    const double log_volume = own.inverse(job.priors, vector(here), vector(whitened_here));
    if constexpr (has_gradient) {
      copy(vector(force_here), vector(gradient_here));
      own.pull_back(vector(force_here));
    }
    weight_ = weigh_point(job, label_, vector(here), vector(whitened_here), log_density_,
                          log_volume, work);
    beta_ = part().beta;
    move_ = Move::none;
  }

  TERCET_HD int label() const { return label_; }

  // The point on trial, as y. Its owner fills in x, and the gradients of ln p in x and in y.
  TERCET_HD double* y() const { return vector(whitened); }
  TERCET_HD double* x() const { return vector(there); }
  TERCET_HD double* gradient() const { return vector(gradient_there); }
  TERCET_HD double* force() const { return vector(force_there); }

  // Then x is known, and its owner fills in y.
  TERCET_HD bool is_at_given_point() const {
    return move_ == Move::first && job_.start == ParticleStart::evaluated;
  }

  // If it has none left, it has written its results.
  TERCET_HD bool has_trial() { return move_ != Move::none || begin_move(); }

  // Once the trial has its gradients. Says whether it ends a move, and so needs a weight.
  TERCET_HD bool step(double log_density) {
    if (!has_gradient || move_ != Move::trajectory) return true;
    const double length = --steps_left_ > 0 ? step_ : 0.5 * step_;
    if (log_density > -infinity()) kick(force(), length);
    if (steps_left_ > 0) rotate();
    return steps_left_ == 0;
  }

  TERCET_HD void end_move(double log_like, double log_density, PointWeight<double> weight) {
    const bool is_inside = log_density > -infinity() && is_on_own_turn();
    if (!is_inside) weight = {0, -infinity(), -infinity()};
    const double gain = is_inside ? log_target(weight) - before_ : -infinity();
    const double chance = gain < 0 ? exp(gain) : gain >= 0 ? 1 : 0;
    tally(is_inside ? weight.log_own - weight_.log_own : -infinity(), chance);
    if (move_ == Move::first || threshold_ < chance) {
      copy(vector(here), x());
      copy(vector(whitened_here), y());
      for (int i = 0; i < dim(); ++i)
        vector(gradient_here)[i] = has_gradient && is_inside ? gradient()[i] : 0;
      for (int i = 0; has_gradient && i < dim(); ++i)
        vector(force_here)[i] = is_inside ? force()[i] : infinity();
      log_like_ = log_like;
      log_density_ = log_density;
      weight_ = weight;
    }
    move_ = Move::none;
  }

 private:
  static constexpr int most_steps = 48;

  enum : int {
    here,
    whitened_here,
    gradient_here,
    force_here,
    there,
    whitened,
    gradient_there,
    force_there,
    momentum
  };
  enum class Move : int { first, none, trajectory, jump, dilation };

  TERCET_HD int dim() const { return job_.dim; }
  TERCET_HD double* vector(int which) const { return scratch_ + which * dim(); }
  TERCET_HD const ReferencePart& part() const { return job_.reference.parts[label_]; }
  TERCET_HD MapView<double> map() const {
    return job_.reference.map<double>(label_, dim(), nullptr);
  }
  TERCET_HD double length2(int which) const {
    return inner_product(vector(which), vector(which), dim());
  }
  TERCET_HD void copy(double* to, const double* from) const {
    for (int i = 0; i < dim(); ++i) to[i] = from[i];
  }

  // A map covers one turn of an angle, so a point beyond that has no weight.
  TERCET_HD bool is_on_own_turn() const {
    if (is_at_given_point()) return true;
    for (int i = 0; i < dim(); ++i) {
      if (job_.priors[i].periodic && fabs(vector(there)[i] - map().center()[i]) > two_pi / 2)
        return false;
    }
    return true;
  }

  // The log of the target over the density of proposing y, up to a constant of the move.
  TERCET_HD double log_target(const PointWeight<double>& weight) const {
    if (move_ == Move::first || move_ == Move::jump) return beta_ * weight.log_ratio;
    const double radius2 = length2(whitened);
    const double in_y = beta_ * weight.log_ratio + weight.log_base;
    if (move_ == Move::dilation) return in_y + 0.5 * dim() * log(radius2);
    return in_y - map().log_shape(radius2) - 0.5 * (radius2 + length2(momentum)) / variance_;
  }

  // Ends each stage whose moves are made. Says whether any move is left.
  TERCET_HD bool next_move() {
    const bool is_chain = job_.betas == nullptr;
    while (moves_left_ == 0) {
      if (is_chain && stage_ > 0 && job_.rows != nullptr)
        write(job_.rows + (i64{index_} * job_.stages + stage_ - 1) * AnnealShape::row_size(dim()),
              weight_.log_ratio);
      if (stage_ == job_.stages) return false;
      ++stage_;
      moves_left_ = is_chain ? part().moves : stage_ < job_.stages ? 1 : 0;
      if (!is_chain) {
        beta_ = job_.betas[stage_];
        log_weight_ += fabs(beta_ - job_.betas[stage_ - 1]) * weight_.log_ratio;
      }
      if (!is_chain && weight_.log_ratio == -infinity()) moves_left_ = 0;
    }
    --moves_left_;
    return true;
  }

  TERCET_HD bool begin_move() {
    if (!next_move()) {
      store();
      return false;
    }
    const u32 moves = job_.betas == nullptr ? part().moves : 1;
    Random random(job_.seed, Purpose::anneal, job_.first_particle + index_,
                  (job_.first_stage + stage_) * moves + moves_left_);
    threshold_ = random.coarse_uniform();
    const double kind = random.coarse_uniform();
    move_ = kind < part().jump_share                   ? Move::jump
            : kind > (map().is_normal() ? 0.95 : 0.85) ? Move::dilation
                                                       : Move::trajectory;
    if (move_ == Move::jump) {
      before_ = log_target(weight_);
      map().draw_base(random, vector(whitened));
      return true;
    }
    copy(vector(whitened), vector(whitened_here));
    if (move_ == Move::trajectory) {
      begin_trajectory(random);
      return true;
    }
    before_ = log_target(weight_);
    const double factor =
        exp(1.5 * random.normal_pair().sine / sqrt(smaller(map().freedom(), 2.0 + dim())));
    for (int i = 0; i < dim(); ++i) vector(whitened)[i] *= factor;
    return true;
  }

  TERCET_HD void begin_trajectory(Random& random) {
    const double freedom = map().freedom();
    variance_ = map().is_normal()
                    ? 1
                    : 0.5 * (freedom + length2(whitened)) / random.gamma(0.5 * (freedom + dim()));
    random.fill_normal(vector(momentum), dim());
    const double sd = sqrt(variance_);
    for (int i = 0; i < dim(); ++i) vector(momentum)[i] *= sd;
    before_ = log_target(weight_);

    // The target's curvature beyond the reference's grows in proportion to beta.
    const double usual = smaller(part().step / sqrt(beta_ + 1e-9), two_pi / 4);
    // A share s of the moves takes steps about s times as long, to get into and out of narrows.
    const double rarity = 4 * random.coarse_uniform();
    is_usual_ = rarity > 1;
    step_ = usual * (is_usual_ ? 0.7 + 0.1 * (rarity - 1) : 0.7 * rarity);
    if constexpr (has_gradient) {
      const double length = part().length * (0.5 + random.coarse_uniform());
      steps_left_ = static_cast<int>(
          smaller(1 + length / larger(step_, 0.3 * usual), static_cast<double>(most_steps)));
      kick(vector(force_here), 0.5 * step_);
    }
    rotate();
  }

  // Where the force is not finite there is no kick.
  TERCET_HD void kick(const double* force, double step) const {
    if (!(inner_product(force, force, dim()) < infinity())) return;
    const double freedom = map().freedom();
    const double pull = map().is_normal() ? 1 : (freedom + dim()) / (freedom + length2(whitened));
    for (int i = 0; i < dim(); ++i) {
      vector(momentum)[i] += step * variance_ * beta_ * (force[i] + pull * vector(whitened)[i]);
    }
  }

  TERCET_HD void rotate() {
    const auto turn = sincos_turns(step_ / two_pi);
    for (int i = 0; i < dim(); ++i) {
      const double y = vector(whitened)[i];
      vector(whitened)[i] = turn.cosine * y + turn.sine * vector(momentum)[i];
      vector(momentum)[i] = turn.cosine * vector(momentum)[i] - turn.sine * y;
    }
  }

  TERCET_HD void tally(double gain_in_own, double chance) const {
    if (job_.tallies == nullptr) return;
    MoveTally& own = job_.tallies[index_];
    if (move_ == Move::jump) {
      own.jumps += 1;
      own.jump_acceptance += chance;
    } else if (move_ == Move::trajectory && is_usual_) {
      own.trajectories += 1;
      const double inside = gain_in_own > -infinity() ? exp(beta_ * smaller(gain_in_own, 0.0)) : 0;
      own.inside += inside;
      own.acceptance += chance;
    }
  }

  TERCET_HD void write(double* row, double log_ratio) const {
    copy(row, vector(here));
    row[dim() + ParticleRow::log_ratio] = log_ratio;
    row[dim() + ParticleRow::log_like] = log_like_;
    row[dim() + ParticleRow::log_density] = log_density_;
    row[dim() + ParticleRow::label] = label_;
  }

  TERCET_HD void store() const {
    if (job_.betas != nullptr)
      return write(job_.rows + i64{index_} * AnnealShape::row_size(dim()), log_weight_);
    double* state = job_.states + i64{index_} * AnnealShape::state_size(dim());
    write(state, weight_.log_ratio);
    copy(state + AnnealShape::row_size(dim()), vector(gradient_here));
  }

  const AnnealShape& job_;
  double* scratch_;
  double log_like_ = 0;
  double log_density_ = 0;
  PointWeight<double> weight_ = {0, 0, 0};
  double log_weight_ = 0;  // Of the path so far.
  double beta_ = 1;
  double before_ = 0;  // log_target() where the move began.
  double threshold_ = 0;
  double variance_ = 1;
  double step_ = 0;
  int index_;
  int label_ = 0;
  int stage_ = 0;
  int moves_left_ = 0;
  int steps_left_ = 0;
  Move move_ = Move::first;
  bool is_usual_ = false;
};

}  // namespace tercet
