#include "host/samplers/ensemble/walkers.hpp"

#include <algorithm>
#include <utility>

#include "host/samplers/ensemble/ladder.hpp"
#include "kernels/reductions/ensemble_sums.hpp"

namespace tercet {

Walkers::Walkers(RunContext& context, int ensembles, int per_ensemble, MoveMix mix, Mixture mixture)
    : context_(context),
      ensembles_(ensembles),
      per_ensemble_(per_ensemble),
      mix_(mix),
      mixture_(mixture) {}

void Walkers::start() { states_ = draw_from_prior(1, 0); }

void Walkers::serialize(Fields& fields) {
  const int dim = context_.dim();
  fields("ensembles", ensembles_);
  fields("walkers_per_ensemble", per_ensemble_);
  fields("betas", betas_);
  fields.require(ensembles_ > 0 && per_ensemble_ >= 4 && per_ensemble_ % 2 == 0 && rungs() > 0 &&
                 per_ensemble_ <= EnsembleJob::max_walkers &&
                 1.0 * ensembles_ * per_ensemble_ * rungs() * dim <= max_stored_values);
  std::vector<double> states = fields.restores()
                                   ? std::vector<double>(i64{count()} * rungs() * state_size())
                                   : states_.download();
  for (std::size_t at = 0; at < states.size(); at += state_size()) {
    fields("position", std::span(&states[at], dim));
    fields("log_like", states[at + dim]);
    fields("log_prior", states[at + dim + 1]);
  }
  if (fields.restores()) states_.assign(states);
  fields("swap_chances", swaps_);
  fields.require(rungs() == 1 || swaps_.size() == i64{count()} / 2 * rungs());
  if (rungs() > 1) mix_.jump = 0;
  fields("log_like_spread", log_like_spread_);
  fields("steps", steps_);
  fields("ladder_step", ladder_step_);
  fields("moves", moves_);
  fields("accepted_moves", accepted_moves_);
}

Buffer<double> Walkers::draw_from_prior(int rungs, int first_rung) {
  Evaluations starts = context_.starting_points(Space::natural, count() * (rungs - first_rung));
  std::vector<double> states(i64{count()} * rungs * state_size());
  for (int k = 0; k < starts.count; ++k) {
    const i64 state = i64{k % count()} * rungs + first_rung + k / count();
    double* next = std::copy_n(starts.point(k), starts.dim, &states[state * state_size()]);
    next[0] = starts.log_like[k];
    next[1] = starts.log_prior[k];
  }
  std::ranges::sort(starts.log_like);
  log_like_spread_ = starts.log_like.back() - starts.log_like[starts.count / 4];
  return {context_.device(), states};
}

void Walkers::advance(int draws, int thin, const DrawSink& sink) {
  Mirror<double> betas(context_.device(), betas_);
  accepted_.reset(count() / 2);
  const auto steps = static_cast<int>(std::min(1e9, 2.0 * draws * thin * rungs()));
  context_.run(EnsembleJob{{count() / 2, context_.dim(), per_ensemble_ / 2, steps},
                           context_.settings.seed,
                           context_.priors(),
                           steps_,
                           draws,
                           thin,
                           mix_,
                           mixture_,
                           rungs(),
                           betas.data(),
                           states_.data(),
                           accepted_.data(),
                           swaps_.data(),
                           sink});
  steps_ += draws * thin;
  moves_ += static_cast<double>(count()) * draws * thin;
  accepted_moves_ +=
      reduce(context_.device(), 1, accepted_.size(), AcceptedMoves{{}, accepted_.data()})[0];
}

double Walkers::take_acceptance() {
  return std::exchange(accepted_moves_, 0) / std::exchange(moves_, 0);
}

void Walkers::start_tempering() {
  mix_.jump = 0;
  std::vector<double> betas = first_ladder(context_.dim(), log_like_spread_);
  std::vector<int> sources(betas.size(), -1);
  sources[0] = 0;
  move_rungs(std::move(betas), sources, draw_from_prior(static_cast<int>(sources.size()), 1));
}

void Walkers::adapt_ladder() {
  // A walker offers each pair of rungs a swap at every second step.
  const double offers = 0.5 * (steps_ - ladder_step_) * count();
  std::vector<double> refusals =
      reduce(context_.device(), rungs() - 1, count() / 2, SwapChances{{}, swaps_.data(), rungs()});
  for (double& refusal : refusals) refusal = std::clamp(1 - refusal / offers, 1e-3, 1.0);
  std::vector<double> betas = respace_ladder(betas_, refusals);
  // Each new rung takes the states of the nearest old one that is not colder.
  std::vector<int> sources;
  for (int old = 0; const double beta : betas) {
    while (old + 1 < rungs() && betas_[old] > beta) ++old;
    sources.push_back(old);
  }
  move_rungs(std::move(betas), sources,
             Buffer<double>(context_.device(), count() * std::ssize(sources) * state_size()));
}

void Walkers::move_rungs(std::vector<double> betas, const std::vector<int>& sources,
                         Buffer<double> states) {
  const Buffer<int> old_rungs(context_.device(), sources);
  context_.device().for_each(states.size(),
                             MoveRungs{states_.data(), states.data(), old_rungs.data(), rungs(),
                                       static_cast<int>(betas.size()), state_size()});
  states_ = std::move(states);
  betas_ = std::move(betas);
  swaps_.reset(i64{count()} / 2 * rungs());
  swaps_.clear();
  ladder_step_ = steps_;
}

}  // namespace tercet
