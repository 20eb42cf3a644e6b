#include "host/samplers/smc/population.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "host/stats/log_sum.hpp"

namespace tercet::smc {
namespace {

constexpr double quarter_turn = two_pi / 4;
constexpr int tally_size = sizeof(MoveTally) / sizeof(double);

// Under the reference, ln w has a long lower tail, and under the posterior an upper one. So the
// steps are short at both ends.
std::vector<double> schedule_of(int stages) {
  std::vector<double> betas(stages + 1);
  for (int k = 0; k <= stages; ++k) {
    const double t = 1.0 * k / stages;
    betas[k] = std::pow(t, 2.5) / (std::pow(t, 2.5) + std::pow(1 - t, 1.3));
  }
  return betas;
}

// Says whether the tuning was about right already.
bool retune(const MoveTally& sum, bool has_gradient, ReferencePart& tuning) {
  if (sum.jumps > 0) {
    const double rate = sum.jump_acceptance / sum.jumps;
    tuning.jump_share = rate > 0.3 ? 0.5 : rate > 0.03 || has_gradient ? 0.3 : 0.1;
  }
  if (sum.trajectories < 8) return false;
  // Without kicks, a quarter turn would be one more jump.
  const auto scale_by = [longest = has_gradient ? quarter_turn : 0.8](double& angle,
                                                                      double excess) {
    const double before = angle;
    angle = std::clamp(angle * std::exp(excess), 1e-12, longest);
    return std::abs(std::log(angle / before)) < 0.25;
  };
  if (!has_gradient) {
    const double rate = sum.acceptance / sum.trajectories;
    return scale_by(tuning.step, rate < 0.02 ? -1.5 : 2.2 * (rate - 0.3));
  }
  // A trajectory may cross a wall or another part, but must end in its own, whatever its steps.
  const bool has_length = scale_by(tuning.length, 2 * (sum.inside / sum.trajectories - 0.55));
  const bool has_step =
      scale_by(tuning.step, 1.6 * ((sum.acceptance + 0.3) / (sum.inside + 1) - 0.72));
  // Where jumps succeed, long trajectories are not worth their steps.
  if (tuning.jump_share >= 0.5) tuning.length = std::min(tuning.length, 6 * tuning.step);
  tuning.step = std::min(tuning.step, tuning.length);
  return has_length && has_step;
}

}  // namespace

Population::Population(CallLog& log)
    : log_(log), context_(log.context), priors_(context_.target.priors()) {}

PartList Population::all() const {
  PartList list(parts.size());
  std::iota(list.begin(), list.end(), 0);
  return list;
}

void Population::update() {
  // A part's mass may be underrated, so each keeps some share.
  constexpr double evenness = 0.12;
  std::vector<double> log_masses(parts.size());
  std::ranges::transform(parts, log_masses.begin(), &Part::log_mass);
  const auto [masses, log_sum] = normalize(log_masses);
  log_z_ = log_sum;
  const int size = AnnealShape::state_size(dim());
  numbers_.clear();
  for (int k = 0; Part & part : parts) {
    part.tuning.share = std::lerp(masses[k], 1.0 / static_cast<double>(parts.size()), evenness);
    part.tuning.log_share = std::log(part.tuning.share);
    part.tuning.offset = std::ssize(numbers_);
    numbers_.insert(numbers_.end(), part.map.numbers().begin(), part.map.numbers().end());
    for (int chain = 0; chain < part.chains(); ++chain)
      part.states[i64{chain} * size + dim() + ParticleRow::label] = k;
    ++k;
  }
  numbers_hash_ = hash_of<double>(numbers_, 0);
}

std::vector<ReferencePart> Population::tunings() const {
  std::vector<ReferencePart> all(parts.size());
  std::ranges::transform(parts, all.begin(), &Part::tuning);
  return all;
}

std::vector<double> Population::log_densities(std::span<const double> points) const {
  const std::vector<ReferencePart> own = tunings();
  const Reference reference = {numbers_.data(), own.data(), static_cast<int>(own.size())};
  std::vector<double> work(i64{Reference::work_vectors} * dim());
  std::vector<double> values;
  for (std::size_t at = 0; at < points.size(); at += dim())
    values.push_back(reference.log_density(priors(), &points[at], dim(), work.data()));
  return values;
}

void Population::draw_labels(Particles& particles) const {
  constexpr int per_task = 256;
  if (parts.size() == 1) return;
  const std::vector<ReferencePart> own = tunings();
  const Reference reference = {numbers_.data(), own.data(), static_cast<int>(own.size())};
  context_.pool.for_each(static_cast<int>(particles.size() / per_task + 1), [&](int task) {
    std::vector<double> work(i64{Reference::work_vectors} * dim());
    const i64 end = std::min<i64>(particles.size(), i64{task + 1} * per_task);
    for (i64 k = i64{task} * per_task; k < end; ++k) {
      Random random(context_.settings.seed, Purpose::resample, k, 1 << 30);
      double sum = -infinity();
      for (int label = 0; label < reference.count; ++label) {
        const double term =
            reference.log_term(label, priors(), particles.point(k).data(), dim(), work.data());
        sum = log_add(sum, term);
        if (std::log(random.uniform()) < term - sum) particles.at(k, ParticleRow::label) = label;
      }
    }
  });
}

// Returns the states, the rows and the tallies, one after another.
std::vector<double> Population::run_job(const Launch& launch, std::vector<double> states,
                                        std::span<const ReferencePart> tunings) {
  const bool is_chain = launch.betas.empty();
  const i64 states_size = std::ssize(states);
  const i64 rows_size =
      i64{launch.workers} * (is_chain ? launch.stages : 1) * AnnealShape::row_size(dim());
  std::vector<double> all = std::move(states);
  all.resize(states_size + rows_size + (is_chain ? i64{launch.workers} * tally_size : 0));
  Device& device = context_.device();
  Mirror<double> lent(device, all);
  Mirror<const double> numbers(device, numbers_);
  Mirror<const double> betas(device, launch.betas);
  Mirror<const ReferencePart> sent_tunings(device, tunings);
  const int moves = is_chain ? std::ranges::max(tunings, {}, &ReferencePart::moves).moves : 1;
  const AnnealShape shape = {
      {launch.workers, dim(), 1, 1 + static_cast<int>(launch.stages * moves * calls_per_move())},
      launch.stream,
      context_.priors(),
      {numbers.data(), sent_tunings.data(), static_cast<int>(tunings.size())},
      launch.first_particle,
      launch.first_stage,
      launch.start,
      launch.stages,
      is_chain ? nullptr : betas.data(),
      states_size > 0 ? lent.data() : nullptr,
      lent.data() + states_size,
      is_chain ? reinterpret_cast<MoveTally*>(lent.data() + states_size + rows_size) : nullptr};
  context_.run(launch.with_gradient ? AnyJob(AnnealJob<Space::unconstrained>{shape})
                                    : AnyJob(AnnealJob<Space::natural>{shape}));
  lent.fetch();
  return all;
}

Population::Outcome Population::launch(const Launch& launch, std::vector<double>& states) {
  const std::vector<ReferencePart> own = tunings();
  const auto key = [&] {
    u64 hash = hash_of({1.0 * static_cast<int>(launch.start), 1.0 * launch.workers,
                        1.0 * launch.stages, 1.0 * launch.first_particle, 1.0 * launch.first_stage},
                       launch.stream ^ numbers_hash_);
    for (const ReferencePart& each : own)
      hash = hash_of(
          {each.share, each.step, each.length, each.jump_share, each.beta, 1.0 * each.moves}, hash);
    return hash_of<double>(states, hash);
  };
  std::vector<double> all = log_.recall(key, [&] { return run_job(launch, states, own); });
  Outcome outcome = {{}, std::vector<MoveTally>(launch.betas.empty() ? launch.workers : 0)};
  const auto tallies = all.end() - std::ssize(outcome.tallies) * tally_size;
  for (auto next = tallies; MoveTally & tally : outcome.tallies) {
    tally = {next[0], next[1], next[2], next[3], next[4]};
    next += tally_size;
  }
  outcome.rows.assign(all.begin() + std::ssize(states), tallies);
  std::copy_n(all.begin(), states.size(), states.begin());
  return outcome;
}

std::vector<double> Population::evaluate(const Particles& at, bool with_gradient) {
  const int size = AnnealShape::state_size(dim());
  const auto per_launch = static_cast<i64>(log_.calls_per_launch(with_gradient));
  std::vector<double> all;
  for (i64 first = 0; first < at.size(); first += per_launch) {
    const auto count = static_cast<int>(std::min(per_launch, at.size() - first));
    std::vector<double> states(i64{count} * size);
    for (int k = 0; k < count; ++k) std::ranges::copy(at.row(first + k), &states[i64{k} * size]);
    launch({0, ParticleStart::evaluated, count, 0, with_gradient}, states);
    all.insert(all.end(), states.begin(), states.end());
  }
  return all;
}

Population::Outcome Population::move_chains(const PartList& which, u64 stream, int first_stage,
                                            int stages) {
  std::vector<double> states;
  for (const int k : which)
    states.insert(states.end(), parts[k].states.begin(), parts[k].states.end());
  const auto workers = static_cast<int>(states.size()) / AnnealShape::state_size(dim());
  Outcome outcome = launch({stream,
                            ParticleStart::continued,
                            workers,
                            stages,
                            has_gradient(),
                            {},
                            0,
                            static_cast<u32>(first_stage)},
                           states);
  for (auto next = states.begin(); const int k : which) {
    std::copy_n(next, parts[k].states.size(), parts[k].states.begin());
    next += std::ssize(parts[k].states);
  }
  return outcome;
}

void Population::tune(const PartList& which, int most_launches) {
  PartList left = which;
  for (int done = 0; done < most_launches && !left.empty() && !log_.limit_reached(); ++done) {
    // Short launches at first, since a step that is far off wastes them.
    std::vector<int> moves;
    for (const int k : left) {
      int& own = parts[k].tuning.moves;
      moves.push_back(std::exchange(own, std::clamp(own / 4, 2, 2 << done)));
    }
    const std::vector<MoveTally> tallies = move_chains(left, new_stream(), 0, 1).tallies;
    auto tally = tallies.begin();
    auto own_moves = moves.begin();
    std::erase_if(left, [&](int k) {
      MoveTally sum;
      for (const auto end = tally + parts[k].chains(); tally != end; ++tally) {
        sum = {sum.trajectories + tally->trajectories, sum.inside + tally->inside,
               sum.acceptance + tally->acceptance, sum.jumps + tally->jumps,
               sum.jump_acceptance + tally->jump_acceptance};
      }
      parts[k].tuning.moves = *own_moves++;
      return retune(sum, has_gradient(), parts[k].tuning) && done > 0;
    });
  }
}

void Population::advance(const PartList& which, int length, bool extends) {
  const i64 width = AnnealShape::row_size(dim());
  double calls_per_stage = 0;
  std::vector<std::vector<double>> chains;
  for (const int k : which) {
    const Part& part = parts[k];
    calls_per_stage += part.chains() * part.tuning.moves * calls_per_move();
    const i64 kept = extends ? std::ssize(part.draws.rows) / part.chains() : 0;
    for (int chain = 0; chain < part.chains(); ++chain)
      chains.emplace_back(part.draws.rows.data() + chain * kept,
                          part.draws.rows.data() + (chain + 1) * kept);
  }
  const auto per_launch = static_cast<int>(
      std::clamp<double>(log_.calls_per_launch(has_gradient()) / calls_per_stage, 1, length));
  const u64 stream = new_stream();
  for (int done = 0; done < length && (done == 0 || !log_.limit_reached()); done += per_launch) {
    const int stages = std::min(per_launch, length - done);
    const std::vector<double> rows = move_chains(which, stream, done, stages).rows;
    for (auto next = rows.begin(); std::vector<double> & chain : chains) {
      chain.insert(chain.end(), next, next + stages * width);
      next += stages * width;
    }
  }
  for (auto chain = chains.begin(); const int k : which) {
    parts[k].draws = {dim()};
    for (const auto end = chain + parts[k].chains(); chain != end; ++chain)
      parts[k].draws.append(*chain);
  }
}

Particles Population::anneal(u64 stream, u32 first, int count, int stages) {
  const std::vector<double> betas = schedule_of(stages);
  std::vector<double> no_states;
  return {dim(), launch({stream, ParticleStart::drawn, count, stages, has_gradient() && stages > 1,
                         betas, first},
                        no_states)
                     .rows};
}

std::vector<double> Population::anneal_back(const Particles& draws, int stages) {
  std::vector<double> betas = schedule_of(stages);
  std::ranges::reverse(betas);
  const int size = AnnealShape::state_size(dim());
  const auto per_launch = static_cast<i64>(
      std::max(64.0, log_.calls_per_launch(has_gradient()) / (stages * calls_per_move())));
  const u64 stream = new_stream();
  Particles paths = {dim()};
  for (i64 first = 0; first < draws.size() && !log_.limit_reached(); first += per_launch) {
    const auto count = static_cast<int>(std::min(per_launch, draws.size() - first));
    std::vector<double> states(i64{count} * size);
    for (int k = 0; k < count; ++k) std::ranges::copy(draws.row(first + k), &states[i64{k} * size]);
    paths.append(launch({stream, ParticleStart::evaluated, count, stages,
                         has_gradient() && stages > 1, betas, static_cast<u32>(first)},
                        states)
                     .rows);
  }
  return paths.column(ParticleRow::log_ratio);
}

double Population::calls_per_move() const {
  double calls = 0;
  for (const Part& part : parts) {
    const ReferencePart& own = part.tuning;
    const double steps = has_gradient() ? std::min(48.0, 0.5 + 1.6 * own.length / own.step) : 1;
    calls += own.share * std::lerp(steps, 1, own.jump_share);
  }
  return calls;
}

}  // namespace tercet::smc
