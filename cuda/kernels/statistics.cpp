// Diagnostics and summaries of draws. require_true_statistics() must launch each of these.
#include "cuda/kernels/lists.hpp"
#include "kernels/reductions/angles.hpp"
#include "kernels/reductions/cumulate.hpp"
#include "kernels/reductions/grid_draws.hpp"
#include "kernels/reductions/half_chains.hpp"
#include "kernels/reductions/labels.hpp"
#include "kernels/reductions/mode_sums.hpp"
#include "kernels/reductions/moments.hpp"
#include "kernels/reductions/product.hpp"
#include "kernels/reductions/ranks.hpp"
#include "kernels/reductions/unit_points.hpp"
#include "kernels/reductions/weights.hpp"

namespace tercet::TERCET_GPU_KIND {

void add_statistics(KernelTable& table) {
  add_kernels<FoldValues<Add>, FoldValues<Largest>, ProductEntries, CumulateRuns, AddEarlierRuns>(
      table);
  add_kernels<GatherRows, PickStrata>(table);
  add_kernels<DrawExtremes, FirstPlace, PowerSums, WeightedPowerSums, ReplaceWeightless>(table);
  add_kernels<OrderStatistics, NormalScores, FoldAboutMedian, WeightedQuantiles>(table);
  add_kernels<CenterHalves, SequenceSums, HalfScatter, LaggedProducts>(table);
  add_kernels<FillHalves<ScaledDeviation>, FillHalves<SquaredDeviation>, FillHalves<AtOrBelow>,
              FillHalves<HasLabel>, FillHalves<PullSeries>>(table);
  add_kernels<WeightSums, RelativeWeights, DivideWeights>(table);
  add_kernels<LabelByEdges, LabelByCuts, TallyLabels, PlaceByLabel, LabelCrossings>(table);
  add_kernels<CoreSums, SquaredPulls>(table);
  add_kernels<DirectionSums, LabelBySector, WrapAngles>(table);
  add_kernels<DrawLivePoints, NewcomerSums, ValuesOfQuantiles, WeightAtFaces>(table);
  add_kernels<ProposeInCells, CompleteCandidates>(table);
}

}  // namespace tercet::TERCET_GPU_KIND
