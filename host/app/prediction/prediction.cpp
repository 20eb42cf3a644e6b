#include "host/app/prediction/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "host/app/prediction/prior_points.hpp"
#include "host/app/prediction/recall.hpp"
#include "host/base/memory.hpp"

namespace tercet {
namespace {

constexpr i64 usual_prior_draws = 1000;
constexpr i64 draws_per_block = 16;

std::vector<double> rows_of(const SavedTable& draws, std::span<const std::size_t> picks) {
  std::vector<double> points;
  points.reserve(picks.size() * draws.columns.size());
  for (const std::size_t row : picks) {
    for (const std::vector<double>& column : draws.columns) points.push_back(column[row]);
  }
  return points;
}

void simulate_all(const Predictor& predictor, Prediction& prediction, ThreadPool& pool,
                  Interrupt interrupt) {
  const i64 count = prediction.count();
  pool.for_each(static_cast<int>((count + draws_per_block - 1) / draws_per_block), [&](int block) {
    interrupt.check();
    const i64 first = block * draws_per_block;
    std::vector<Random> randoms;
    for (i64 draw = first; draw < std::min(first + draws_per_block, count); ++draw)
      randoms.emplace_back(prediction.plan.seed, Purpose::simulation, draw, prediction.is_prior);
    predictor.simulate({&prediction.points[first * prediction.names.size()], randoms,
                        prediction.values.data() + first * prediction.width()});
  });
}

void review_values(Prediction& prediction) {
  const auto is_lost = [](double value) { return !std::isfinite(value); };
  const i64 lost = std::ranges::count_if(prediction.values, is_lost);
  if (lost == 0) return;
  const double percent = 100.0 * lost / std::ssize(prediction.values);
  if (prediction.is_prior && percent > 50) {
    refuse(
        "the prior is so vague that {:.3g}% of its predictions overflow. Fit with a tighter one.",
        percent);
  }
  prediction.notes.push_back(fmt::format(
      "{:.3g}% of the values overflow, or have no valid distribution. Summaries leave them out.",
      percent));
}

}  // namespace

DrawPlan plan_draws(const PredictionRequest& request, u64 run_seed, int chains, i64 length,
                    i64 width) {
  DrawPlan plan = {request.seed.value_or(run_seed)};
  const i64 total = chains * length;
  const i64 usual = request.from_prior ? usual_prior_draws : total;
  i64 count = request.draws.value_or(std::clamp<i64>(request.most_values / width, 1, usual));
  if (!request.draws && !request.from_prior && count >= chains) count -= count % chains;
  if (!request.draws && count < usual) {
    plan.note = fmt::format("Only {} of {} draws were made, to save memory. --draws gives more.",
                            count, usual);
  }
  require_memory(1.0 * sizeof(double) * count * (width + 1), "the predictive draws",
                 "Ask for fewer with --draws.");
  if (!request.from_prior && count % chains == 0) plan.chains = chains;
  plan.picks.resize(count);
  // Evenly, so each chain has its share. A draw is used again only if more are wanted than exist.
  for (i64 k = 0; k < count; ++k) plan.picks[k] = request.from_prior ? k : k * total / count;
  return plan;
}

Prediction predict(const RunRecord& run, const PredictionRequest& request, Interrupt interrupt) {
  const SavedTable draws = run.read_draws(run.names);
  const Predictor predictor = recall_predictor(run, rows_of(draws, {{0}}), request);
  if (predictor.responses.empty() && !request.from_prior) {
    refuse(
        "{} observes no data from a distribution, so none can be simulated. Use m.observe for "
        "them.",
        run.model);
  }
  i64 width = 0;
  for (const Response& response : predictor.responses) width += response.size();
  Prediction prediction = {
      request.from_prior,
      request.has_new_data(),
      run.verdict.is_ok(),
      plan_draws(request, run.seed, draws.chains, draws.length(), width + std::ssize(run.names)),
      predictor.responses,
      predictor.notes,
      run.names};
  ThreadPool pool(request.threads);
  if (request.from_prior) {
    draw_prior_points(predictor.prior(), prediction, pool, interrupt);
    for (Response& response : prediction.responses) response.completed.clear();
  } else {
    prediction.points = rows_of(draws, prediction.plan.picks);
  }
  prediction.values.resize(width * prediction.count());
  simulate_all(predictor, prediction, pool, interrupt);
  review_values(prediction);
  return prediction;
}

}  // namespace tercet
