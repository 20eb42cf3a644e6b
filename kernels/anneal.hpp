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
  TERCET_HD static constexpr int scratch_size(int dim) {
    return (8 + Reference::work_vectors) * dim;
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

// In the natural space it asks for no gradient.
template <Space point_space>
struct AnnealJob : AnnealShape {
  static constexpr Space space = point_space;

  template <class Dim, class Team>
  class Worker;
};

// A trajectory is Hamiltonian in y, split into an exact rotation for the reference and kicks by
// beta grad ln w (Shahbaba et al. 2014). One rotation without kicks is the preconditioned
// Crank-Nicolson move. A Student-t is a normal of random scale, which is drawn for each trajectory.
// A jump is a fresh draw from the part, and a dilation moves along the radius.
template <Space point_space>
template <class Dim, class Team>
class AnnealJob<point_space>::Worker {
 public:
  TERCET_HD Worker(const AnnealJob& job, int index, Dim /*dim*/, double* scratch, Team /*team*/)
      : job_(job), scratch_(scratch), index_(index) {
    if (job.tallies != nullptr) job.tallies[index] = {};
    if (job.start == ParticleStart::drawn) {
      Random random(job.seed, Purpose::anneal, job.first_particle + index, ~u32{0});
      double choice = random.coarse_uniform();
      while (label_ + 1 < job.reference.count && (choice -= part().share) > 0) ++label_;
      map().draw_base(random, vector(whitened));
      return;
    }
    const double* state = job.states + i64{index} * state_size(dim());
    copy(vector(here), state);
    copy(vector(gradient), state + row_size(dim()));
    label_ = static_cast<int>(state[dim() + ParticleRow::label]);
    log_like_ = state[dim() + ParticleRow::log_like];
    log_density_ = state[dim() + ParticleRow::log_density];
    if (job.start == ParticleStart::continued) {
      place_here();
      log_base_ = map().log_base(vector(whitened));
      log_ratio_ = ratio_there(log_density_, log_base_);
      log_own_ = part().log_share + log_base_ - log_volume_ + log_ratio_ - log_density_;
      copy(vector(whitened_here), vector(whitened));
      beta_ = part().beta;
      move_ = Move::none;
    }
  }

  TERCET_HD const double* propose() {
    for (;;) {
      if (move_ == Move::none && !begin_move()) return nullptr;
      if (place()) return vector(has_gradient ? there : natural);
      tell({-infinity(), -infinity(), nullptr, 0});
    }
  }

  TERCET_HD void tell(const Answer& answer) {
    double log_density = answer.log_like + (has_gradient ? answer.log_prior : log_prior_);
    if (!(fabs(log_density) < infinity())) log_density = -infinity();
    if (has_gradient && move_ == Move::trajectory) {
      for (int i = 0; i < dim(); ++i)
        vector(force)[i] = log_density > -infinity() ? answer.extra(i) : infinity();
      kick(--steps_left_ > 0 ? step_ : 0.5 * step_);
      if (steps_left_ > 0) return rotate();
    }
    const bool is_inside = log_density > -infinity() && is_on_own_turn();
    const double log_base = is_inside ? map().log_base(vector(whitened)) : 0;
    const double log_ratio = is_inside ? ratio_there(log_density, log_base) : -infinity();
    const double gain = is_inside ? log_target(log_ratio, log_base) - before_ : -infinity();
    const double chance = gain < 0 ? exp(gain) : gain >= 0 ? 1 : 0;
    const double log_own = part().log_share + log_base - log_volume_ + log_ratio - log_density;
    tally(is_inside ? exp(beta_ * smaller(log_own - log_own_, 0.0)) : 0, chance);
    if (move_ == Move::first || threshold_ < chance) {
      copy(vector(here), vector(there));
      copy(vector(whitened_here), vector(whitened));
      for (int i = 0; i < dim(); ++i)
        vector(gradient)[i] = has_gradient && is_inside ? answer.extra(i) : 0;
      log_like_ = answer.log_like;
      log_density_ = log_density;
      log_ratio_ = log_ratio;
      log_base_ = log_base;
      log_own_ = log_own;
    }
    move_ = Move::none;
  }

 private:
  static constexpr bool has_gradient = point_space == Space::unconstrained;
  static constexpr int most_steps = 48;

  enum : int { here, whitened_here, gradient, there, whitened, momentum, force, natural, work };
  enum class Move : int { first, none, trajectory, jump, dilation };

  TERCET_HD int dim() const { return job_.dim; }
  TERCET_HD double* vector(int which) const { return scratch_ + which * dim(); }
  TERCET_HD const ReferencePart& part() const { return job_.reference.parts[label_]; }
  TERCET_HD MapView map() const { return job_.reference.map(label_, dim(), vector(work + 1)); }
  TERCET_HD double length2(int which) const {
    return inner_product(vector(which), vector(which), dim());
  }
  TERCET_HD void copy(double* to, const double* from) const {
    for (int i = 0; i < dim(); ++i) to[i] = from[i];
  }

  TERCET_HD double ratio_there(double log_density, double log_base) const {
    const double own_term = part().log_share + log_base - log_volume_;
    const double log_ratio =
        log_density - job_.reference.log_density(job_.priors, vector(there), dim(), vector(work),
                                                 label_, own_term);
    return fabs(log_ratio) < infinity() ? log_ratio : -infinity();
  }

  // A map covers one turn of an angle, so a point beyond that has no weight.
  TERCET_HD bool is_on_own_turn() const {
    if (move_ == Move::first && job_.start != ParticleStart::drawn) return true;
    for (int i = 0; i < dim(); ++i) {
      if (job_.priors[i].periodic && fabs(vector(there)[i] - map().center()[i]) > two_pi / 2)
        return false;
    }
    return true;
  }

  // The log of the target over the density of proposing y, up to a constant of the move.
  TERCET_HD double log_target(double log_ratio, double log_base) const {
    if (move_ == Move::first || move_ == Move::jump) return beta_ * log_ratio;
    const double radius2 = length2(whitened);
    const double in_y = beta_ * log_ratio + log_base;
    if (move_ == Move::dilation) return in_y + 0.5 * dim() * log(radius2);
    return in_y - map().log_shape(radius2) - 0.5 * (radius2 + length2(momentum)) / variance_;
  }

  TERCET_HD void place_here() {
    copy(vector(there), vector(here));
    log_volume_ = map().inverse(job_.priors, vector(here), vector(whitened));
  }

  // Says whether the point may go to the model.
  TERCET_HD bool place() {
    if (move_ == Move::first && job_.start != ParticleStart::drawn) {
      place_here();
    } else {
      log_volume_ = map().forward(vector(whitened), vector(there));
    }
    if (!(length2(there) < infinity())) return false;
    if constexpr (has_gradient) return true;
    log_prior_ = 0;
    for (int i = 0; i < dim(); ++i) {
      const Unconstrained<double> at = job_.priors[i].from_unconstrained(vector(there)[i]);
      vector(natural)[i] = at.natural;
      log_prior_ += at.log_density;
    }
    return fabs(log_prior_) < infinity() && length2(natural) < infinity();
  }

  // Ends each stage whose moves are made. Says whether any move is left.
  TERCET_HD bool next_move() {
    const bool is_chain = job_.betas == nullptr;
    while (moves_left_ == 0) {
      if (is_chain && stage_ > 0 && job_.rows != nullptr)
        write(job_.rows + (i64{index_} * job_.stages + stage_ - 1) * row_size(dim()), log_ratio_);
      if (stage_ == job_.stages) return false;
      ++stage_;
      moves_left_ = is_chain ? part().moves : stage_ < job_.stages ? 1 : 0;
      if (!is_chain) {
        beta_ = job_.betas[stage_];
        log_weight_ += fabs(beta_ - job_.betas[stage_ - 1]) * log_ratio_;
      }
      if (!is_chain && log_ratio_ == -infinity()) moves_left_ = 0;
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
      before_ = log_target(log_ratio_, log_base_);
      map().draw_base(random, vector(whitened));
      return true;
    }
    // The first kick needs the map's state at this point.
    has_gradient ? place_here() : copy(vector(whitened), vector(whitened_here));
    if (move_ == Move::trajectory) {
      begin_trajectory(random);
      return true;
    }
    before_ = log_target(log_ratio_, log_base_);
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
    before_ = log_target(log_ratio_, log_base_);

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
      copy(vector(force), vector(gradient));
      kick(0.5 * step_);
    }
    rotate();
  }

  // The force starts as the gradient of ln p. Where that is not finite there is no kick.
  TERCET_HD void kick(double step) const {
    if (!(length2(force) < infinity())) return;
    map().pull_back(vector(force));
    const double freedom = map().freedom();
    const double pull = map().is_normal() ? 1 : (freedom + dim()) / (freedom + length2(whitened));
    for (int i = 0; i < dim(); ++i) {
      vector(momentum)[i] +=
          step * variance_ * beta_ * (vector(force)[i] + pull * vector(whitened)[i]);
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

  TERCET_HD void tally(double inside, double chance) const {
    if (job_.tallies == nullptr) return;
    MoveTally& own = job_.tallies[index_];
    if (move_ == Move::jump) {
      own.jumps += 1;
      own.jump_acceptance += chance;
    } else if (move_ == Move::trajectory && is_usual_) {
      own.trajectories += 1;
      own.inside += inside >= 0 ? inside : 0;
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
    if (job_.betas != nullptr) return write(job_.rows + i64{index_} * row_size(dim()), log_weight_);
    double* state = job_.states + i64{index_} * state_size(dim());
    write(state, log_ratio_);
    copy(state + row_size(dim()), vector(gradient));
  }

  const AnnealJob& job_;
  double* scratch_;
  double log_like_ = 0;
  double log_density_ = 0;
  double log_ratio_ = 0;   // ln w.
  double log_weight_ = 0;  // Of the path so far.
  double log_base_ = 0;
  double log_own_ = 0;     // Of the part's responsibility.
  double log_prior_ = 0;   // At the point on trial.
  double log_volume_ = 0;  // There too.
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
