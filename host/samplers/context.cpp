#include "host/samplers/context.hpp"

#include <fmt/core.h>

#include <cmath>

#include "problems/input_error.hpp"

namespace tercet {

RunContext::RunContext(const Target& target, const Settings& settings, Backend& backend,
                       ThreadPool& pool, Progress progress)
    : target(target),
      settings(settings),
      backend(backend),
      pool(pool),
      progress_(std::move(progress)),
      priors_(backend.memory()) {
  for (const Parameter& parameter : target.parameters) priors_.push_back(parameter.prior);
}

void RunContext::run(const AnyJob& job) {
  try {
    const u64 calls = backend.run(job);
    calls_ += calls;
    if (std::visit([](const auto& each) { return each.space == Space::unconstrained; }, job)) {
      gradient_calls_ += calls;
    }
  } catch (const ModelFault& fault) {
    std::string point;
    const std::vector<int> axes = target.axes(fault.space);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Parameter& parameter = target.parameters[axes[i]];
      point += fmt::format("{}{} = {}", i > 0 ? ", " : "", parameter.name,
                           value_at(parameter.prior, fault.space, fault.point[i]));
    }
    throw std::runtime_error(fmt::format(
        "the log-likelihood is NaN or +inf at {}. Check the data for extreme values, or "
        "keep the priors away from this point.",
        point));
  }
}

Evaluations RunContext::starting_points(Space space, int count) {
  constexpr i64 most_futile_tries = 1 << 18;
  Evaluations starts = allocate_points(space, count);
  Evaluations tries = allocate_points(space, std::max(count, 64));
  int found = 0;
  i64 futile = 0;
  for (u32 round = 0; found < count; ++round) {
    if (futile >= most_futile_tries) throw_nowhere_finite(futile);
    for (int k = 0; k < tries.count; ++k) {
      tries.draw_from_prior(target, k, Random(settings.seed, Purpose::start, k, round));
    }
    run(tries.job());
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

void RunContext::report(std::string_view stage, double fraction) const {
  if (progress_) progress_(stage, fraction);
}

std::optional<Finding> RunContext::limit_reached() const {
  if (settings.max_calls && calls_ >= *settings.max_calls) {
    return Finding{fmt::format("The run stopped at its limit of {} calls.", *settings.max_calls),
                   "Raise --max-calls, or lower --ess."};
  }
  if (clock_.seconds() >= settings.max_seconds) {
    return Finding{
        fmt::format("The run stopped at its limit of {:g} seconds.", settings.max_seconds),
        "Raise --max-seconds, or lower --ess."};
  }
  return std::nullopt;
}

void RunContext::record_costs(Result& result) const {
  result.likelihood_calls = calls_;
  result.gradient_calls = gradient_calls_;
  result.warmup_seconds = warmup_seconds_;
  result.sampling_seconds = sampling_seconds_;
}

void throw_nowhere_finite(i64 tries) {
  throw InputError(
      fmt::format("the log-likelihood is -inf at all of {} points drawn from the prior. Check the "
                  "data, or move the priors to where the model allows.",
                  tries));
}

}  // namespace tercet
