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
  constexpr int per_task = 8;  // A cache line of each row.
  Draws draws(particles.dim, 1, particles.size(), 1);
  context.pool.for_each((particles.dim + per_task - 1) / per_task, [&](int task) {
    const int end = std::min(particles.dim, (task + 1) * per_task);
    for (i64 k = 0; k < particles.size(); ++k) {
      for (int i = task * per_task; i < end; ++i) {
        draws.parameter(i)[k] = value_at(context.target.parameters[i].prior, Space::unconstrained,
                                         particles.point(k)[i]);
      }
    }
  });
  std::ranges::copy(particles.column(ParticleRow::log_like), draws.trait(trait_log_like).begin());
  return draws;
}

}  // namespace tercet
