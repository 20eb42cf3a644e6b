#include "host/samplers/gibbs/wide_scale.hpp"

#include <vector>

#include "host/cpu/model_batch.hpp"

namespace tercet::linear {

std::function<double(double)> wide_scale_move(const Shrinkage& shrinkage, double log_scale,
                                              const Coefficients<double>& held,
                                              std::span<double> cold_locals) {
  std::vector<Lanes> packed;
  for (; shrinkage.is_horseshoe && cold_locals.size() >= Lanes::size;
       cold_locals = cold_locals.subspan(Lanes::size))
    packed.push_back(Lanes::load_unaligned(cold_locals.data()));
  const ScaleMove<double> rest(shrinkage, log_scale, held,
                               {nullptr, cold_locals.data(), static_cast<int>(cold_locals.size())});
  if (packed.empty()) return rest;
  // The global prior counts once, so the lanes get one that is flat in the logarithm.
  Shrinkage flat = shrinkage;
  flat.global = {
      {.kind = PriorKind::flat, .logarithmic = true, .low = -infinity(), .high = infinity()}};
  return [=, packed = std::move(packed)](double step) mutable {
    const ScaleMove<Lanes> move(flat, log_scale, {nullptr, nullptr, 0},
                                {nullptr, packed.data(), static_cast<int>(packed.size())});
    return rest(step) + xsimd::hadd(move(step));
  };
}

}  // namespace tercet::linear
