#include "host/samplers/storage.hpp"

#include "host/base/memory.hpp"

namespace tercet {
namespace {

// The constants are fitted to the peak memory of runs with millions of draws.
double bytes_per_draw(const RunContext& context, int traits) {
  const double copies = context.keeps_details() ? 4 : 3;
  return 100 + copies * sizeof(double) * (context.target.values_per_draw() + traits);
}

}  // namespace

double draws_that_fit(const RunContext& context, int traits) {
  return 0.9 * memory_limit() / bytes_per_draw(context, traits);
}

void require_room(const RunContext& context, double draws, int traits) {
  require_memory(draws * bytes_per_draw(context, traits), "the draws",
                 "Lower --ess or --draws, or use a larger machine.");
}

}  // namespace tercet
