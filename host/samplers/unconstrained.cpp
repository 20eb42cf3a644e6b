#include "host/samplers/unconstrained.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {

Particles particles_of(const Target& target, const Draws& draws, std::span<const u32> rows) {
  const int dim = target.dim();
  const auto count = std::ssize(rows);
  PointCloud cloud = draws.cloud();
  if (!cloud.weights.empty()) cloud.parameters.push_back(cloud.weights);
  const std::vector<double> values = cloud.fetch(list_of(Buffer<u32>(draws.device(), rows)));
  Particles particles = {dim, std::vector<double>(count * AnnealShape::row_size(dim))};
  for (int i = 0; i < dim; ++i) {
    const Prior& prior = target.parameters[i].prior;
    for (i64 k = 0; k < count; ++k) {
      const double natural =
          std::clamp(prior.natural(values[i * count + k]), prior.periodic ? -infinity() : prior.low,
                     prior.periodic ? infinity() : prior.high);
      const double u = prior.to_unconstrained(natural);
      particles.rows[k * particles.width() + i] = std::isinf(u) ? std::copysign(36.0, u) : u;
    }
  }
  for (i64 k = 0; k < count && !cloud.weights.empty(); ++k)
    particles.at(k, ParticleRow::log_ratio) = std::log(values[dim * count + k]);
  return particles;
}

Draws draws_of(RunContext& context, const Particles& particles) {
  constexpr i64 values_per_task = 1 << 14;
  const i64 per_task = std::max<i64>(8, values_per_task / particles.dim);
  Draws draws(particles.dim, 1, particles.size(), 1);
  context.pool.for_each(
      static_cast<int>((particles.size() + per_task - 1) / per_task), [&](int task) {
        const i64 first = task * per_task;
        const i64 end = std::min(particles.size(), first + per_task);
        for (int i = 0; i < particles.dim; ++i) {
          const Prior& prior = context.target.parameters[i].prior;
          const std::span<double> values = draws.parameter(i);
          for (i64 k = first; k < end; ++k)
            values[k] = value_at(prior, Space::unconstrained, particles.point(k)[i]);
        }
        const std::span<double> log_likes = draws.trait(trait_log_like);
        for (i64 k = first; k < end; ++k) log_likes[k] = particles.at(k, ParticleRow::log_like);
      });
  return draws;
}

}  // namespace tercet
