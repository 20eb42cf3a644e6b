// Hamiltonian Monte Carlo in which all chains take the same number of steps (Hoffman, Radul and
// Sountsov 2021).
//
// That number is jittered from one draw to the next. No chain ever waits for another, so a worker
// can hold one chain in each SIMD lane, and GPU threads do not diverge.
#pragma once

#include "kernels/hamiltonian/chains.hpp"
#include "kernels/random.hpp"

namespace tercet {

// All chains share one step size and one metric.
struct HmcJob : HamiltonianJob {
  TERCET_HD static constexpr int scratch_size(int dim) { return 5 * dim; }

  const double* length;  // Of the longest trajectory, in units of time.
  // The posterior's rough means, then its inverse sds. If null, ChEES is not tallied.
  const double* spread;

  // With T a SIMD batch, `chain` is that of the first lane, and spare lanes repeat the last chain.
  template <class Dim, class Team, class T = double>
  class Worker;
};

template <class Dim, class Team, class T>
class HmcJob::Worker {
 public:
  TERCET_HD Worker(const HmcJob& job, int chain, Dim dim, T* scratch, Team team)
      : job_(job), scratch_(scratch), chain_(chain), dim_(dim), team_(team) {
    each([&](int i) {
      vector(sample)[i] = gather(job.states + i, state_size(dim));
      vector(sample_gradient)[i] = gather(job.states + dim + i, state_size(dim));
    });
    log_density_ = gather(job.states + 2 * dim, state_size(dim));
    if (job.log_likes != nullptr) log_like_ = gather(job.log_likes, 1);
  }

  TERCET_HD const T* propose() { return advance() ? point() : nullptr; }

  // The two parts of propose(), for a caller that keeps the point in registers.
  TERCET_HD const T* point() const { return vector(position); }
  TERCET_HD bool advance() {
    if (iteration_ == job_.iterations) {
      store();
      return false;
    }
    if (steps_left_ == 0) begin_trajectory();
    team_.barrier();
    factor().drift(vector(position), step_, vector(momentum), vector(work));
    return true;
  }

  TERCET_HD void tell(const Answer& answer) {
    tell(answer.log_like, answer.log_prior, [&](int i) { return answer.extra(i); });
  }

  template <class Gradient>
  TERCET_HD void tell(const T& log_like, const T& log_prior, const Gradient& gradient) {
    factor().whiten(gradient, vector(work));
    const T energy = kick() - (log_like + log_prior);
    const auto holds = energy - initial_energy_ < T(divergent_energy_error);
    // A trajectory that diverges waits out its steps at its start, where the model is finite.
    if (!all_lanes(holds)) {
      step_ = select(holds, step_, T(0.0));
      each([&](int i) {
        vector(position)[i] = select(holds, vector(position)[i], vector(sample)[i]);
        vector(momentum)[i] = select(holds, vector(momentum)[i], T(0.0));
        vector(work)[i] = select(holds, vector(work)[i], T(0.0));
      });
    }
    if (--steps_left_ > 0) {
      kick();
    } else {
      end_trajectory(log_like, log_like + log_prior, energy, gradient);
    }
  }

 private:
  static constexpr int lanes = lanes_of<T>;
  enum : int { sample, sample_gradient, position, momentum, work };

  TERCET_HD T* vector(int index) const { return scratch_ + index * dim_; }
  TERCET_HD Factor<Dim, Team> factor() const {
    return {job_.factors, job_.dense, job_.rank, dim_, team_};
  }

  template <class Body>
  TERCET_HD void each(const Body& body) const {
    each_element(dim_, team_, body);
  }

  TERCET_HD T gather(const double* values, i64 stride) const {
    double own[lanes];
    for (int k = 0; k < lanes; ++k)
      own[k] = values[stride * (chain_ + k < job_.workers ? chain_ + k : job_.workers - 1)];
    return load_lanes<T>(own);
  }

  // Calls write(chain, number) for each lane that holds a chain.
  template <class Write>
  TERCET_HD void scatter(const T& value, const Write& write) const {
    double own[lanes];
    store_lanes(value, own);
    for (int k = 0; k < lanes && chain_ + k < job_.workers; ++k) write(chain_ + k, own[k]);
  }

  // Four numbers on (0, 1), from one block of each chain's stream.
  TERCET_HD void draw_uniforms(Purpose purpose, u32 block, T* uniforms) const {
    const u32 number = job_.number_of(iteration_);
    u32 words[4][lanes];
    for (int k = 0; k < lanes; ++k) {
      const PhiloxBlock bits =
          philox(block, number, chain_ + k, static_cast<u32>(purpose), job_.seed);
      words[0][k] = static_cast<u32>(bits.low);
      words[1][k] = static_cast<u32>(bits.low >> 32);
      words[2][k] = static_cast<u32>(bits.high);
      words[3][k] = static_cast<u32>(bits.high >> 32);
    }
    for (int n = 0; n < 4; ++n) {
      double own[lanes];
      for (int k = 0; k < lanes; ++k) own[k] = (words[n][k] + 0.5) * 0x1p-32;
      uniforms[n] = load_lanes<T>(own);
    }
  }

  // Box-Muller, for four elements from `first` on.
  TERCET_HD void draw_momenta(int first) const {
    T uniforms[4];
    draw_uniforms(Purpose::momentum, first / 4, uniforms);
    TERCET_UNROLL
    for (int k = 0; k < 4; k += 2) {
      if (first + k >= dim_) break;
      const T radius = sqrt(-2.0 * log(uniforms[k]));
      const SineCosine<T> direction = sincos_turns(uniforms[k + 1]);
      vector(momentum)[first + k] = radius * direction.sine;
      if (first + k + 1 < dim_) vector(momentum)[first + k + 1] = radius * direction.cosine;
    }
  }

  // Half a step of the momentum, under the force in `work`. Returns the kinetic energy.
  TERCET_HD T kick() const {
    T norm2(0.0);
    each([&](int i) {
      T& own = vector(momentum)[i];
      own += (0.5 * step_) * vector(work)[i];
      norm2 += own * own;
    });
    return 0.5 * team_.sum(norm2);
  }

  TERCET_HD void begin_trajectory() {
    team_.barrier();
    if constexpr (__is_class(Dim)) {
      each([&](int i) {
        if (i % 4 == 0) draw_momenta(i);
      });
    } else {
      each_element((dim_ + 3) / 4, team_, [&](int block) { draw_momenta(4 * block); });
    }
    team_.barrier();
    T norm2(0.0);
    each([&](int i) {
      vector(position)[i] = vector(sample)[i];
      norm2 += vector(momentum)[i] * vector(momentum)[i];
    });
    initial_energy_ = 0.5 * team_.sum(norm2) - log_density_;
    const u32 number = job_.number_of(iteration_);
    // In a stiff tail full steps are rejected for hundreds of draws, so some trajectories take
    // shorter ones. Tuning must not count on their acceptance.
    const bool is_careful = job_.spread == nullptr && number % 8 == 7;
    step_ = T((is_careful ? 0.5 : 1) * *job_.step_sizes);
    factor().whiten([&](int i) { return vector(sample_gradient)[i]; }, vector(work));
    kick();
    const double wanted = ceil(trajectory_jitter(number) * *job_.length / *job_.step_sizes);
    const double most = (1 << job_.max_depth) - 1;
    steps_ = steps_left_ = static_cast<int>(wanted < most ? larger(wanted, 1.0) : most);
    gradients_ += steps_;
    depth_limit_hits_ += wanted > most ? 1 : 0;
  }

  // The square of the change in |z|^2, for the standardised position z. Its mean is ChEES.
  TERCET_HD T squared_change() const {
    const auto z = [&](int which, int i) {
      return (vector(which)[i] - job_.spread[i]) * job_.spread[dim_ + i];
    };
    T change(0.0);
    each([&](int i) { change += z(position, i) * z(position, i) - z(sample, i) * z(sample, i); });
    change = team_.sum(change);
    return change * change;
  }

  template <class Gradient>
  TERCET_HD void end_trajectory(const T& log_like, const T& log_density, const T& energy,
                                const Gradient& gradient) {
    const auto diverged = step_ == T(0.0);
    const T acceptance =
        select(diverged, T(0.0), exp_of_minus_abs(larger(T(0.0), energy - initial_energy_)));
    acceptance_ += acceptance;
    divergences_ += select(diverged, T(1.0), T(0.0));
    if (job_.spread != nullptr) chees_ += acceptance * squared_change();

    T uniforms[4];
    draw_uniforms(Purpose::tree, 0, uniforms);
    const auto accept = uniforms[0] < acceptance;
    each([&](int i) {
      vector(sample)[i] = select(accept, vector(position)[i], vector(sample)[i]);
      vector(sample_gradient)[i] = select(accept, gradient(i), vector(sample_gradient)[i]);
    });
    log_density_ = select(accept, log_density, log_density_);
    log_like_ = select(accept, log_like, log_like_);

    const DrawSink& sink = job_.sink;
    const auto write = [&](int column, const T& value) {
      scatter(value, [&](int chain, double own) { sink.write(column, chain, iteration_, own); });
    };
    if (sink.values != nullptr) {
      each([&](int i) {
        const Prior& prior = job_.priors[i];
        write(i, prior.value(prior.from_unconstrained(vector(sample)[i]).natural));
      });
    }
    if (sink.traits > 0 && team_.rank() == 0) write(dim_ + trait_log_like, log_like_);
    if (sink.traits == trait_count && team_.rank() == 0) {
      write(dim_ + trait_energy, select(accept, energy, initial_energy_));
      write(dim_ + trait_acceptance, acceptance);
      write(dim_ + trait_steps, select(diverged, T(-1.0 * steps_), T(1.0 * steps_)));
    }
    ++iteration_;
  }

  TERCET_HD void store() const {
    const auto store_state = [&](int offset, const T& value) {
      scatter(value, [&](int chain, double own) {
        job_.states[i64{chain} * state_size(dim_) + offset] = own;
      });
    };
    each([&](int i) {
      store_state(i, vector(sample)[i]);
      store_state(dim_ + i, vector(sample_gradient)[i]);
    });
    if (team_.rank() != 0) return;
    store_state(2 * dim_, log_density_);
    if (job_.log_likes != nullptr)
      scatter(log_like_, [&](int chain, double own) { job_.log_likes[chain] = own; });
    ChainTally* tallies = job_.tallies;
    scatter(acceptance_, [&](int chain, double own) {
      tallies[chain] = {own, gradients_, 0, depth_limit_hits_};
    });
    scatter(divergences_,
            [&](int chain, double own) { tallies[chain].divergences = static_cast<i64>(own); });
    scatter(chees_, [&](int chain, double own) { tallies[chain].chees = own; });
  }

  const HmcJob& job_;
  T* scratch_;
  T log_density_;
  T log_like_ = T(0.0);
  T initial_energy_ = T(0.0);
  T step_ = T(0.0);  // 0 once the trajectory has diverged.
  T acceptance_ = T(0.0);
  T divergences_ = T(0.0);
  T chees_ = T(0.0);
  i64 gradients_ = 0;
  int depth_limit_hits_ = 0;
  int chain_;
  int iteration_ = 0;
  int steps_ = 0;
  int steps_left_ = 0;
  Dim dim_;
  Team team_;
};

}  // namespace tercet
