#include "host/samplers/grid/rejection.hpp"

#include <algorithm>

#include "host/samplers/grid/candidates.hpp"
#include "host/samplers/stage.hpp"

namespace tercet {

GridDraws draw_by_rejection(RunContext& context, const Mesh& mesh, i64 wanted) {
  // A CPU's round stays in its caches, and a GPU's fills it.
  constexpr i64 smallest_round = 1 << 14;
  // A round reads at most so many numbers, which takes under a second, so a limit is heeded soon.
  constexpr double most_round_data = 4e8;
  const double data_size = mesh.table ? 0 : context.target.data_size;
  const auto host_round =
      static_cast<i64>(std::clamp<double>(most_round_data / (1 + data_size), 1024, smallest_round));
  const i64 round_size = context.device().is_host()
                             ? host_round
                             : std::clamp<i64>(context.calls_per_launch(), smallest_round, 1 << 20);
  Candidates candidates(context.device(), context.target, context.priors(), mesh,
                        static_cast<int>(std::min(wanted, round_size)));
  Draws draws(context.dim(), 1, wanted, 1, context.device());
  i64 made = 0;
  double under_density = 0;
  u32 round = 0;
  Stage stage(context, "rejection", [&](Fields& fields) {
    draws.serialize(fields, made);
    fields("under_density", under_density);
    fields("round", round);
  });
  if (draws.length() < wanted) draws.resize(wanted);
  for (; made < wanted && (made == 0 || !context.limit_reached()); ++round) {
    mesh.run(context, candidates.propose(context.settings.seed, round));
    const Candidates::Kept kept = candidates.keep(draws, made);
    made += kept.draws;
    under_density += kept.under_density;
    context.report("drawing", static_cast<double>(made) / wanted);
  }
  stage.finish();
  if (made < draws.length()) draws.resize(made);
  return {std::move(draws), made / under_density};
}

}  // namespace tercet
