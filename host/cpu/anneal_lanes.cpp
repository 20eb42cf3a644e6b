#include "host/cpu/anneal_lanes.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "host/cpu/batch_call.hpp"
#include "host/cpu/model_batch.hpp"

namespace tercet {
namespace {

// Each particle takes its own steps. Those of one part share the lanes in which its map works.
template <bool has_gradient>
class ParticleLanes {
 public:
  ParticleLanes(const AnnealShape& job, int slots, const BatchFunction& function,
                const Backend& backend)
      : job_(job),
        dim_(job.dim),
        slots_(slots),
        scratch_(i64{AnnealShape::particle_vectors} * dim_ * slots),
        scalar_work_(i64{Reference::work_vectors} * dim_),
        vectors_(i64{3 + Reference::work_vectors} * dim_),
        map_states_(i64{map_work_vectors} * dim_ *
                    (has_gradient ? std::min(slots, slots / width + job.reference.count) : 1)),
        call_(function, backend, has_gradient ? Space::unconstrained : Space::natural, dim_,
              slots) {}

  [[gnu::flatten]] u64 run(int next, int end) {
    for (u64 calls = 0;;) {
      active_.clear();
      for (Slot& slot : slots_) {
        double* const scratch =
            &scratch_[(&slot - slots_.data()) * (scratch_.size() / slots_.size())];
        bool has_trial = false;
        while (!(has_trial = slot.particle && slot.particle->has_trial()) && next < end)
          slot.particle.emplace(job_, next++, scratch, scalar_work_.data());
        has_trial ? active_.push_back(&slot) : slot.particle.reset();
      }
      if (active_.empty()) return calls;
      if (job_.reference.count > 1)
        std::ranges::sort(active_, {}, [](const Slot* each) { return each->particle->label(); });
      int columns = 0;
      for_each_group([&](Group group, int number) { place(group, number, columns); });
      call_.evaluate(columns);
      calls += columns;
      for_each_group([&](Group group, int number) { take_answers(group, number); });
      std::erase_if(active_, [](Slot* each) { return !each->particle->step(each->log_density); });
      for_each_group([&](Group group, int /*number*/) { end_moves(group); });
    }
  }

 private:
  static constexpr int width = Lanes::size;
  using Own = Particle<has_gradient>;

  struct Slot {
    std::optional<Own> particle;
    int column = -1;  // Of the call, if its point goes to the model.
    double log_volume = 0;
    double log_prior = 0;
    double log_like = 0;
    double log_density = 0;
  };
  using Group = std::span<Slot* const>;

  template <class Use>
  void for_each_group(const Use& use) {
    int number = 0;
    for (std::size_t first = 0, size = 0; first < active_.size(); first += size) {
      const int label = active_[first]->particle->label();
      for (size = 1; size < width && first + size < active_.size() &&
                     active_[first + size]->particle->label() == label;)
        ++size;
      use(Group(active_).subspan(first, size), number++);
    }
  }

  Lanes* vector(int which) { return &vectors_[i64{which} * dim_]; }

  MapView<Lanes> map_of(Group group, int number) {
    Lanes* const state = &map_states_[i64{map_work_vectors} * dim_ * (has_gradient ? number : 0)];
    return job_.reference.map(group[0]->particle->label(), dim_, state);
  }

  // Spare lanes repeat the first particle.
  template <class Source>
  static void gather(Group group, const Source& source, int length, Lanes* to) {
    const double* from[width];
    for (std::size_t k = 0; k < width; ++k) from[k] = source(*group[k < group.size() ? k : 0]);
    for (int i = 0; i < length; ++i) {
      decltype(to->data) lanes = {};
      for (int k = 0; k < width; ++k) lanes[k] = from[k][i];
      to[i] = lanes;
    }
  }

  template <class Destination>
  static void scatter(Group group, const Destination& destination, int length, const Lanes* from) {
    for (std::size_t k = 0; k < group.size(); ++k) {
      double* const to = destination(*group[k]);
      for (int i = 0; i < length; ++i) to[i] = from[i].data[k];
    }
  }

  static double* x_of(Slot& slot) { return slot.particle->x(); }
  static double* y_of(Slot& slot) { return slot.particle->y(); }
  static double* log_volume_of(Slot& slot) { return &slot.log_volume; }

  void place(Group group, int number, int& columns) {
    Lanes* const x = vector(0);
    Lanes* const y = vector(1);
    Lanes* const natural = vector(2);
    Lanes log_volume;
    if (group[0]->particle->is_at_given_point()) {
      gather(group, x_of, dim_, x);
      log_volume = map_of(group, number).inverse(job_.priors, x, y);
      scatter(group, y_of, dim_, y);
    } else {
      gather(group, y_of, dim_, y);
      log_volume = map_of(group, number).forward(y, x);
      scatter(group, x_of, dim_, x);
    }
    const Lanes log_prior = prepare_point<has_gradient>(job_, x, natural);
    const Lanes* const point = has_gradient ? x : natural;
    for (int k = 0; Slot* const slot : group) {
      slot->log_volume = log_volume.data[k];
      slot->log_prior = log_prior.data[k];
      slot->column = slot->log_prior > -infinity() ? columns++ : -1;
      for (int i = 0; slot->column >= 0 && i < dim_; ++i)
        call_.point(i, slot->column) = point[i].data[k];
      ++k;
    }
  }

  void take_answers(Group group, int number) {
    for (Slot* const slot : group) {
      const bool has_answer = slot->column >= 0;
      const Answer answer =
          has_answer ? call_.answer(slot->column) : Answer{-infinity(), -infinity(), nullptr, 0};
      slot->log_like = answer.log_like;
      slot->log_density = log_density_of<has_gradient>(answer, slot->log_prior);
      for (int i = 0; has_gradient && i < dim_; ++i)
        slot->particle->gradient()[i] = has_answer ? answer.extra(i) : 0;
    }
    if constexpr (has_gradient) {
      gather(
          group, [](Slot& slot) { return slot.particle->gradient(); }, dim_, vector(0));
      map_of(group, number).pull_back(vector(0));
      scatter(
          group, [](Slot& slot) { return slot.particle->force(); }, dim_, vector(0));
    }
  }

  void end_moves(Group group) {
    Lanes log_density;
    Lanes log_volume;
    gather(group, x_of, dim_, vector(0));
    gather(group, y_of, dim_, vector(1));
    gather(
        group, [](Slot& slot) { return &slot.log_density; }, 1, &log_density);
    gather(group, log_volume_of, 1, &log_volume);
    const auto [log_base, log_ratio, log_own] =
        weigh_point(job_, group[0]->particle->label(), vector(0), vector(1), log_density,
                    log_volume, vector(3));
    for (int k = 0; Slot* const slot : group) {
      slot->particle->end_move(slot->log_like, slot->log_density,
                               {log_base.data[k], log_ratio.data[k], log_own.data[k]});
      ++k;
    }
  }

  const AnnealShape& job_;
  int dim_;
  std::vector<Slot> slots_;
  std::vector<Slot*> active_;
  std::vector<double> scratch_;
  std::vector<double> scalar_work_;
  std::vector<Lanes> vectors_;
  std::vector<Lanes> map_states_;  // Of each group, from placing its points to pulling back.
  BatchCall call_;
};

template <bool has_gradient>
u64 drive(const AnnealShape& job, int first, int end, int slots, const BatchFunction& function,
          const Backend& backend) {
  ParticleLanes<has_gradient> lanes(job, slots, function, backend);
  if (job.start != ParticleStart::evaluated) return lanes.run(first, end);
  // A group's points are either all given or none, so these particles start together.
  u64 calls = 0;
  for (; first < end; first += slots) calls += lanes.run(first, std::min(end, first + slots));
  return calls;
}

}  // namespace

u64 drive_particles(const AnnealShape& job, Space space, int first, int end, int slots,
                    const BatchFunction& function, const Backend& backend) {
  return space == Space::unconstrained ? drive<true>(job, first, end, slots, function, backend)
                                       : drive<false>(job, first, end, slots, function, backend);
}

}  // namespace tercet
