#include "host/samplers/context.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/base/input_error.hpp"
#include "host/base/watch.hpp"
#include "host/samplers/checkpointer.hpp"
#include "host/samplers/initial_values.hpp"

namespace tercet {
namespace {

// The draw is in the unconstrained space, and half as wide as the mode, so that no start falls into
// a neighbour.
void draw_from_mode(const Target& target, const StartingMode& mode, Random random, double* point) {
  for (int i = 0; i < target.dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    const double value = mode.center[i] + 0.5 * mode.sd[i] * random.normal_pair().sine;
    const double u = prior.to_unconstrained(prior.natural(value));
    point[i] = std::isfinite(u) ? u : prior.to_unconstrained(prior.natural(mode.center[i]));
  }
}

// A little apart from the given start of this number, since there may be more chains than starts.
void draw_near_start(const Target& target, Space space, u64 number, Random random, double* point) {
  const double* start = &target.starts[number * target.dim() % target.starts.size()];
  for (int i = 0; i < target.dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    point[i] = prior.natural(start[i]) + 0.01 * prior.scale * random.normal_pair().sine;
    if (space == Space::unconstrained) point[i] = prior.to_unconstrained(point[i]);
  }
}

}  // namespace

RunContext::RunContext(const Target& target, const Settings& settings, Backend& backend,
                       ThreadPool& pool, Progress progress, RunControl control)
    : target(target),
      settings(settings),
      backend(backend),
      pool(pool),
      progress_(std::move(progress)),
      control_(control),
      priors_(backend.device()),
      initial_values_(parse_initial_values(target, settings)),
      overflow_judge_(target),
      compile_seconds_before_(backend.compile_seconds()) {
  backend.interrupt = control.interrupt;
  priors_.assign(target.priors());
}

void RunContext::evaluate(Evaluations& at) {
  EvaluationJob lent(at, device());
  run(lent.job());
  lent.fetch_answers();
  overflow_judge_.note(at);
}

void RunContext::repeat(const AnyJob& job, int rounds, const Backend::AfterRound& after) {
  check_interrupt();
  const Stopwatch launch;
  FaultLog faults;
  backend.faults = &faults;
  const u64 calls = backend.repeat(job, rounds, after);
  backend.faults = nullptr;
  if (control_.checkpointer != nullptr) control_.checkpointer->note_launch(calls, launch.seconds());
  const Space space = std::visit([](const auto& each) { return each.space; }, job);
  spent_.calls += calls;
  spent_.gradient_calls += space == Space::unconstrained ? calls : 0;
  spent_.overflows += faults.count;
  for (const std::vector<double>& point : faults.points)
    overflow_judge_.require_overflow(backend, space, point);
}

Evaluations RunContext::starting_points(Space space, int count) {
  constexpr i64 most_futile_tries = 1 << 18;
  Evaluations starts = allocate_points(space, count);
  Evaluations tries = allocate_points(space, std::max(count, 64));
  int found = 0;
  i64 futile = 0;
  for (; found < count; ++spent_.start_rounds) {
    if (futile >= most_futile_tries) throw_nowhere_finite(futile);
    for (int k = 0; k < tries.count; ++k) {
      const Random random(settings.seed, Purpose::start, k, spent_.start_rounds);
      if (settings.start) {
        draw_from_mode(target, *settings.start, random, tries.point(k));
      } else if (!target.starts.empty()) {
        const u64 number = u64{spent_.start_rounds} * tries.count + k;
        draw_near_start(target, space, number, random, tries.point(k));
      } else {
        tries.draw_from_prior(target, k, random);
      }
      // Wider and wider, in case the given point is next to a region of zero density.
      move_near(target, initial_values_, space, 1e-6 * (1 + futile), random, tries.point(k));
    }
    evaluate(tries);
    for (int k = 0; k < tries.count && found < count; ++k) {
      ++futile;
      if (!std::isfinite(tries.log_density(k))) continue;
      std::copy_n(tries.point(k), tries.dim, starts.point(found));
      std::copy_n(tries.extras_of(k), tries.extra_count,
                  starts.extras.data() + i64{found} * tries.extra_count);
      starts.log_like[found] = tries.log_like[k];
      starts.log_prior[found++] = tries.log_prior[k];
      futile = 0;
    }
  }
  return starts;
}

Evaluations RunContext::evaluate_draws(const Draws& draws, std::span<const std::size_t> picks) {
  Evaluations at = allocate_points(Space::natural, static_cast<int>(picks.size()));
  for (int i = 0; i < dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    for (int k = 0; k < at.count; ++k) at.point(k)[i] = prior.natural(draws.parameter(i)[picks[k]]);
  }
  evaluate(at);
  return at;
}

void RunContext::prefer_host(const std::function<void(RunContext&)>& work) {
  if (control_.host_backend == nullptr || device().is_host()) return work(*this);
  control_.host_backend->load();
  RunContext on_host(target, settings, *control_.host_backend, pool, progress_, control_);
  const double waited = costs().seconds - spent_.seconds;
  on_host.spent_ = spent_;
  on_host.spent_.seconds += waited;
  on_host.warmup_seconds_ = warmup_seconds_;
  on_host.mode_search = mode_search;
  work(on_host);
  spent_ = on_host.spent_;
  spent_.seconds -= waited;
  warmup_seconds_ = on_host.warmup_seconds_;
  sampling_seconds_ = std::max(sampling_seconds_, on_host.sampling_seconds_);
}

void RunContext::report(std::string_view stage, double fraction) const {
  if (progress_) progress_(stage, fraction);
}

i64 RunContext::calls_per_launch() const {
  constexpr double fewest = 1024;
  // Some seconds of a CPU's work, in numbers read, for each worker that a backend can hold.
  constexpr double work_per_worker = 1e7;
  if (settings.frugal.value_or(false)) return fewest;
  if (control_.checkpointer != nullptr) {
    if (const std::optional<double> paced = control_.checkpointer->paced_calls()) return *paced;
  }
  if (const std::optional<double> calls = backend.calls_per_launch())
    return std::max(fewest, *calls);
  // Launches shrink as the time limit nears, so that the last ends soon after it.
  constexpr double seconds_for_full_launches = 20;
  const double share =
      std::min(1.0, (settings.max_seconds - costs().seconds) / seconds_for_full_launches);
  return std::max(fewest,
                  share * work_per_worker * backend.full_width() / (1000 + target.data_size));
}

void RunContext::safe_point() const {
  if (control_.checkpointer != nullptr) control_.checkpointer->at_safe_point(false);
  check_interrupt();
}

std::optional<Finding> RunContext::limit_reached() const {
  std::optional<Finding> limit = find_limit();
  if (control_.checkpointer != nullptr) control_.checkpointer->at_safe_point(limit.has_value());
  check_interrupt();
  return limit;
}

double RunContext::call_budget(bool with_gradient) const {
  constexpr double core_seconds = 60;
  const double calls = 100 * settings.ess_target();
  if (settings.frugal.value_or(false)) return calls + 1000.0 * dim() * dim();
  return std::max(calls, core_seconds / target.nominal_seconds(with_gradient));
}

double RunContext::calls_within_limits() const {
  constexpr double share = 0.7;
  const Costs spent = costs();
  const double in_time = (share * settings.max_seconds / spent.seconds - 1) * spent.calls;
  return settings.max_calls ? std::min(in_time, share * *settings.max_calls - spent.calls)
                            : in_time;
}

RunContext::Costs RunContext::costs() const {
  Costs costs = spent_;
  costs.seconds += clock_.seconds() - (backend.compile_seconds() - compile_seconds_before_);
  return costs;
}

void RunContext::add_costs(const Costs& earlier) {
  spent_.calls += earlier.calls;
  spent_.gradient_calls += earlier.gradient_calls;
  spent_.overflows += earlier.overflows;
  spent_.start_rounds += earlier.start_rounds;
  spent_.seconds += earlier.seconds;
}

std::optional<Finding> RunContext::find_limit() const {
  if (settings.max_calls && calls() >= *settings.max_calls) {
    return Finding{Rule::call_limit, "", 1.0 * calls(), 1.0 * *settings.max_calls};
  }
  const Watch* watch = Watch::current();
  const double set_up_seconds = watch != nullptr ? watch->spent_before() : 0;
  if (set_up_seconds + costs().seconds >= settings.max_seconds) {
    return Finding{Rule::time_limit, "", not_applicable, settings.max_seconds};
  }
  return std::nullopt;
}

void RunContext::record_costs(Result& result) const {
  result.likelihood_calls = spent_.calls;
  result.gradient_calls = spent_.gradient_calls;
  result.warmup_seconds = warmup_seconds_;
  result.sampling_seconds = sampling_seconds_;
}

void require_proper(const Target& target, std::string_view option) {
  if (!target.improper.empty()) {
    throw InputError(
        fmt::format("{} needs proper priors that it can draw from, since it averages the "
                    "likelihood over them, and that of {} "
                    "is centred, or flat or truncated between parameters. Use --sampler auto.",
                    option, target.improper));
  }
  for (const Parameter& parameter : target.parameters) {
    if (parameter.prior.kind != PriorKind::flat) continue;
    throw InputError(
        fmt::format("{} needs proper priors, since it averages the likelihood over them, and that "
                    "of {} is flat. "
                    "Give it a range, however wide.",
                    option, parameter.name));
  }
}

void require_evidence(const Target& target, std::string_view option) {
  if (target.has_evidence()) return;
  Target flat_part = target;
  std::erase_if(flat_part.parameters, [](const Parameter& each) { return each.is_centered; });
  if (target.is_normalized) flat_part.improper.clear();
  require_proper(flat_part, option);
}

void throw_nowhere_finite(i64 tries) {
  throw InputError(
      fmt::format("the log-likelihood is -inf at all of {} points drawn from the prior. Check the "
                  "data, or move the priors to where the model allows.",
                  tries));
}

}  // namespace tercet
