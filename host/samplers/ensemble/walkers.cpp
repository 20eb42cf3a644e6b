#include "host/samplers/ensemble/walkers.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/samplers/ensemble/ladder.hpp"

namespace tercet {

Walkers::Walkers(RunContext& context, int ensembles, int per_ensemble, MoveMix mix, Mixture mixture)
    : context_(context),
      ensembles_(ensembles),
      per_ensemble_(per_ensemble),
      mix_(mix),
      mixture_(mixture),
      betas_({1.0}, context.backend.memory()),
      states_(context.backend.memory()),
      accepted_(context.allocate<i64>(count() / 2)),
      swaps_(context.backend.memory()) {}

void Walkers::start() {
  states_.resize(i64{count()} * EnsembleJob::state_size(context_.dim()));
  fill_rungs_from_prior(0);
}

void Walkers::name_state(Fields& fields) {
  const int dim = context_.dim();
  fields("ensembles", ensembles_);
  fields("walkers_per_ensemble", per_ensemble_);
  fields("betas", betas_);
  fields.require(ensembles_ > 0 && per_ensemble_ >= 4 && per_ensemble_ % 2 == 0 && rungs() > 0 &&
                 per_ensemble_ <= EnsembleJob::max_walkers &&
                 1.0 * ensembles_ * per_ensemble_ * rungs() * dim <= max_stored_values);
  states_.resize(i64{count()} * rungs() * EnsembleJob::state_size(dim));
  accepted_.resize(count() / 2);
  for (int walker = 0; walker < count(); ++walker) {
    for (int rung = 0; rung < rungs(); ++rung) {
      double* here = state(walker, rung);
      fields("position", std::span(here, dim));
      fields("log_like", here[dim]);
      fields("log_prior", here[dim + 1]);
    }
  }
  fields("swap_chances", swaps_);
  fields.require(rungs() == 1 || std::ssize(swaps_) == i64{count()} / 2 * rungs());
  if (rungs() > 1) mix_.jump = 0;
  fields("log_like_spread", log_like_spread_);
  fields("steps", steps_);
  fields("ladder_step", ladder_step_);
  fields("moves", moves_);
  fields("accepted_moves", accepted_moves_);
}

double* Walkers::state(int walker, int rung) {
  return &states_[(i64{walker} * rungs() + rung) * EnsembleJob::state_size(context_.dim())];
}

void Walkers::fill_rungs_from_prior(int first_rung) {
  Evaluations starts = context_.starting_points(Space::natural, count() * (rungs() - first_rung));
  for (int k = 0; k < starts.count; ++k) {
    double* next =
        std::copy_n(starts.point(k), starts.dim, state(k % count(), first_rung + k / count()));
    next[0] = starts.log_like[k];
    next[1] = starts.log_prior[k];
  }
  std::ranges::sort(starts.log_like);
  log_like_spread_ = starts.log_like.back() - starts.log_like[starts.count / 4];
}

void Walkers::advance(int draws, int thin, const DrawSink& sink) {
  context_.run(EnsembleJob{{count() / 2, context_.dim(), per_ensemble_ / 2},
                           context_.settings.seed,
                           context_.priors(),
                           steps_,
                           draws,
                           thin,
                           mix_,
                           mixture_,
                           rungs(),
                           betas_.data(),
                           states_.data(),
                           accepted_.data(),
                           swaps_.data(),
                           sink});
  steps_ += draws * thin;
  moves_ += static_cast<double>(count()) * draws * thin;
  accepted_moves_ += std::accumulate(accepted_.begin(), accepted_.end(), i64{0});
}

double Walkers::take_acceptance() {
  return std::exchange(accepted_moves_, 0) / std::exchange(moves_, 0);
}

void Walkers::start_tempering() {
  mix_.jump = 0;
  set_ladder(first_ladder(context_.dim(), log_like_spread_));
  fill_rungs_from_prior(1);
}

void Walkers::adapt_ladder() {
  // A walker offers each pair of rungs a swap at every second step.
  const double offers = 0.5 * (steps_ - ladder_step_) * count();
  std::vector<double> refusals(rungs() - 1, 1.0);
  for (std::size_t k = 0; k < swaps_.size(); ++k) {
    if (k % rungs() < refusals.size()) refusals[k % rungs()] -= swaps_[k] / offers;
  }
  for (double& refusal : refusals) refusal = std::clamp(refusal, 1e-3, 1.0);
  set_ladder(respace_ladder(betas_, refusals));
}

void Walkers::set_ladder(const std::vector<double>& betas) {
  const int size = EnsembleJob::state_size(context_.dim());
  Shared<double> states = context_.allocate<double>(i64{count()} * std::ssize(betas) * size);
  auto next = states.begin();
  for (int walker = 0; walker < count(); ++walker) {
    int old = 0;
    for (const double beta : betas) {
      while (old + 1 < rungs() && betas_[old] > beta) ++old;
      next = std::copy_n(state(walker, old), size, next);
    }
  }
  states_ = std::move(states);
  betas_.assign(betas.begin(), betas.end());
  swaps_.assign(i64{count()} / 2 * rungs(), 0);
  ladder_step_ = steps_;
}

}  // namespace tercet
