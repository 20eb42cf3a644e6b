// The sampler's part of a step on a GPU. These kernels know no model, so they are compiled once.
//
// One step of all workers is PlacePoints, the model's kernels, FinishAnswers and Step. Between
// kernels, each worker is stored in a slot.
#pragma once

#ifndef __CUDACC_RTC__
#include <new>
#endif

#include "kernels/stepping/model_call.hpp"
#include "kernels/stepping/report.hpp"

namespace tercet {

struct Slot {
  static constexpr int worker_bytes = 256;

  alignas(16) unsigned char worker[worker_bytes];
  u64 calls;
  Density<double> density;
  double remoteness;  // See counts().
  int is_live;
};

struct Exchange {
  int dim;
  int extra_count;
  Slot* slots;
  double* points;  // [slot][dim]
  double* extras;  // [slot][extra_count]
  LaunchReport* report;
};

// Turns each live slot's point into the model's parameters.
template <Space space>
struct PlacePoints {
  Exchange exchange;
  int size;
  const Prior* priors;  // [size]
  const int* axes;      // [size]: the coordinate of each parameter, or -1.
  int* pending;
  double* parameters;
  double* value_slopes;  // [slot][dim], in the unconstrained space.

  template <class Team>
  TERCET_HD void operator()(i64 index, const Team& team) const {
    Slot& slot = exchange.slots[index];
    if (slot.is_live == 0) {
      if (team.rank() == 0) pending[index] = 0;
      return;
    }
    double log_prior = 0;
    double remoteness = 0;
    for (int i = team.rank(); i < size; i += team.size()) {
      double& parameter = parameters[index * size + i];
      parameter = priors[i].center;
      if (axes[i] < 0) continue;
      const i64 at = index * exchange.dim + axes[i];
      const Placed<double> placed = place_coordinate<space>(priors[i], exchange.points[at]);
      parameter = placed.value;
      log_prior += placed.log_prior;
      if constexpr (space == Space::unconstrained) {
        value_slopes[at] = placed.value_slope;
        exchange.extras[at] = placed.log_prior_slope;
        remoteness = larger(remoteness, fabs(placed.log_prior));
      }
    }
    log_prior = team.sum(log_prior);
    remoteness = team.template fold<Largest>(remoteness);
    if (team.rank() != 0) return;
    slot.density = {-infinity(), log_prior};
    slot.remoteness = remoteness;
    pending[index] = counts<space>(slot.density, remoteness) ? 1 : 0;
  }
};

// Joins the model's answers to the priors', and notes a fault.
struct FinishAnswers {
  Exchange exchange;
  ModelCall call;
  bool with_gradient;
  const int* axes;
  const double* value_slopes;

  template <class Team>
  TERCET_HD void operator()(i64 index, const Team& team) const {
    const auto point = static_cast<int>(index);
    Slot& slot = exchange.slots[index];
    if (slot.is_live == 0) return;
    const bool is_pending = call.pending[point] != 0;
    double* extras = exchange.extras + index * exchange.extra_count;
    for (int k = team.rank(); k < call.extras; k += team.size()) {
      if (!with_gradient) {
        extras[k] = is_pending ? call.part(0, 1 + k, point) : 0;
      } else if (axes[k] >= 0) {
        extras[axes[k]] +=
            value_slopes[index * exchange.dim + axes[k]] * call.part(0, 1 + k, point);
      }
    }
    if (team.rank() != 0 || !is_pending) return;
    const Density<double> density = {call.part(0, 0, point), slot.density.log_prior};
    if (with_gradient && !counts<Space::unconstrained>(density, slot.remoteness)) return;
    // After a fault the worker goes on as if the density were zero, until the host sees the report.
    if (Answer{density.log_like, density.log_prior, nullptr, 0}.is_fault()) {
      exchange.report->note_fault(exchange.points + index * exchange.dim, exchange.dim);
    } else {
      slot.density = density;
    }
  }
};

// Puts a job and a fresh report into the device's memory.
template <class Job>
struct BeginJob {
  Job job;
  LaunchReport fresh;
  Job* stored_job;
  LaunchReport* report;

  TERCET_HD void operator()(i64 /*index*/) const {
    *stored_job = job;
    *report = fresh;
  }
};

// Coupled workers are all told before any proposes, so they take those in two kernels.
enum class StepPhase { start, tell, propose, tell_and_propose };

template <class Job>
struct Step {
  const Job* job;  // In the device's memory, since stored workers refer to it.
  Exchange exchange;
  double* scratch;
  StepPhase phase;
  int first_worker;

  template <class Team>
  TERCET_HD void operator()(i64 index, const Team& team) const requires(Job::takes_teams) {
    step(index, team);
  }

  TERCET_HD void operator()(i64 index) const requires(!Job::takes_teams) {
    step(index, SoloTeam{});
  }

 private:
  template <class Team>
  TERCET_HD void step(i64 index, const Team& team) const {
    using Worker = typename Job::template Worker<int, Team>;
    static_assert(sizeof(Worker) <= Slot::worker_bytes);
    Slot& slot = exchange.slots[index];
    const bool starts = phase == StepPhase::start;
    if (!starts && slot.is_live == 0) return;
    const int dim = exchange.dim;
    auto* stored = reinterpret_cast<Worker*>(slot.worker);
    Worker worker = starts ? Worker(*job, first_worker + static_cast<int>(index), dim,
                                    scratch + index * Job::scratch_size(dim), team)
                           : *stored;
    const bool is_told = phase == StepPhase::tell || phase == StepPhase::tell_and_propose;
    if (is_told) {
      worker.tell(Answer{slot.density.log_like, slot.density.log_prior,
                         exchange.extras + index * exchange.extra_count, 1});
    }
    bool is_live = true;
    if (phase != StepPhase::tell) {
      const double* point = worker.propose();
      is_live = point != nullptr;
      team.barrier();
      for (int i = team.rank(); is_live && i < dim; i += team.size())
        exchange.points[index * dim + i] = point[i];
    }
    team.barrier();  // All have read the slot.
    if (team.rank() != 0) return;
    new (stored) Worker(worker);
    slot.is_live = is_live ? 1 : 0;
    slot.calls = starts ? 0 : slot.calls + (is_told ? 1 : 0);
    if (!is_live) exchange.report->end_worker(slot.calls);
  }
};

}  // namespace tercet
