#include "host/app/measure/linear_comparison.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/app/run/set_up.hpp"
#include "host/inference/run.hpp"
#include "host/models/header/cache.hpp"

namespace tercet {
namespace {

constexpr double short_ess = 100;
constexpr int most_short_draws = 1 << 14;

// A set-up that is timed once, for several runs.
class TimedModel {
 public:
  TimedModel(const ModelRequest& request, DeviceChoice device, ThreadPool& pool)
      : setup_(set_up(request)),
        setup_seconds_(request.model == "linear" ? clock_.seconds()
                                                 : 0),  // Compiling is not timed.
        backend_(make_backend(setup_, device, pool)),
        pool_(pool) {}

  Result run(const Settings& settings) const {
    Result result = run_model(setup_, settings, *backend_, pool_).result;
    result.sampling_seconds += setup_seconds_;
    return result;
  }

  // Times the shortest run, with the usual warm-up, whose least ESS reaches 100.
  double seconds_to_short_ess(Settings settings) const {
    settings.ess = short_ess;
    if (settings.sampler == Sampler::direct) return run(settings).sampling_seconds;
    settings.ess.reset();
    for (settings.draws = 10; *settings.draws <= most_short_draws; *settings.draws *= 2) {
      const Result result = run(settings);
      if (Worst(result.marginals).ess_bulk.value >= short_ess) return result.sampling_seconds;
    }
    return infinity();
  }

 private:
  Stopwatch clock_;
  Setup setup_;
  double setup_seconds_;
  std::unique_ptr<Backend> backend_;
  ThreadPool& pool_;
};

double worst_error(const Draws& draws, std::span<const Marginal> exact) {
  double worst = exact.empty() ? not_applicable : 0;
  for (int i = 0; i < std::ssize(exact); ++i) {
    const std::span<const double> values = draws.parameter(i);
    const double mean = std::reduce(values.begin(), values.end()) / draws.count();
    worst = std::max(worst, std::abs(mean - exact[i].mean) / exact[i].sd);
  }
  return worst;
}

LinearScore score_run(const TimedModel& model, const Settings& settings, int coefficients,
                      std::span<const Marginal> exact) {
  const Result run = model.run(settings);
  double ess = 0;
  for (int j = 0; j < coefficients; ++j) ess += run.marginals[j].ess_bulk / coefficients;
  const auto draws = static_cast<double>(run.draws.count());
  return {{},
          ess / draws,
          draws / (run.sampling_seconds - run.warmup_seconds),
          ess / run.sampling_seconds,
          Worst(run.marginals).ess_bulk.value / run.sampling_seconds,
          model.seconds_to_short_ess(settings),
          worst_error(run.draws, exact),
          run.findings.empty() ? 1 : 0};
}

using Rewrite = std::function<ModelRequest(const ModelRequest&)>;

LinearScore score(std::string_view name, const LinearCase& design, Sampler sampler,
                  const ComparisonPlan& plan, ThreadPool& pool, const Rewrite& rewrite = {}) {
  LinearScore all = {std::string(name)};
  std::vector<LinearScore> runs;
  for (int k = 0; k < plan.seeds; ++k) {
    const Settings settings = {
        .sampler = sampler, .seed = plan.settings.seed + k, .ess = plan.settings.ess};
    const ModelRequest request = simulate(design, settings.seed);
    std::vector<Marginal> exact;
    if (design.family != linear::Family::lasso)
      exact = TimedModel(request, DeviceChoice::cpu, pool).run({.ess = least_ess}).marginals;
    const TimedModel model(rewrite ? rewrite(request) : request, plan.device, pool);
    all.ok_runs +=
        runs.emplace_back(score_run(model, settings, design.coefficients, exact)).ok_runs;
  }
  for (const auto field : {&LinearScore::ess_per_draw, &LinearScore::iterations_per_second,
                           &LinearScore::mean_ess_per_second, &LinearScore::least_ess_per_second,
                           &LinearScore::seconds_to_ess_100, &LinearScore::error})
    all.*field = median_of(runs, field);
  return all;
}

std::map<std::string, DataArray> with_statistics(std::map<std::string, DataArray> arrays) {
  const DataArray& x = arrays.at("X");
  const std::vector<double>& y = arrays.at("y").values;
  const std::size_t size = x.columns;
  DataArray xx = {std::vector<double>(size * size), 2, x.columns};
  DataArray precision = xx;
  DataArray xy = {std::vector<double>(size)};
  for (std::size_t j = 0; j < size; ++j) {
    precision.values[j * size + j] = 1e-4;
    for (std::size_t i = 0; i < y.size(); ++i) {
      const double* row = &x.values[i * size];
      xy.values[j] += row[j] * y[i];
      for (std::size_t k = 0; k < size; ++k) xx.values[j * size + k] += row[j] * row[k];
    }
  }
  arrays.insert({{"XX", xx},
                 {"Xy", xy},
                 {"precision", precision},
                 {"yy", {{std::inner_product(y.begin(), y.end(), y.begin(), 0.0)}, 0}},
                 {"n", {{static_cast<double>(y.size())}, 0}}});
  return arrays;
}

}  // namespace

std::vector<LinearScore> compare_linear_samplers(const LinearCase& design,
                                                 const ComparisonPlan& plan, ThreadPool& pool) {
  std::vector<LinearScore> scores;
  for (const Sampler sampler : {Sampler::direct, Sampler::gibbs, Sampler::nuts}) {
    if (sampler == Sampler::direct && design.family == linear::Family::lasso) continue;
    scores.push_back(score(name_of(sampler), design, sampler, plan, pool));
  }
  return scores;
}

std::vector<LinearScore> compare_ways_of_writing(const ComparisonPlan& plan, ThreadPool& pool) {
  std::vector<LinearScore> scores;
  for (const std::string name : {"loops", "product", "statistics", "multivariate"}) {
    const auto as_header = [&](const ModelRequest& built_in) {
      ModelRequest request = {library_headers() / "problems/linear/ways" / (name + ".hpp")};
      request.arrays = std::make_shared<const std::map<std::string, DataArray>>(
          with_statistics(*built_in.arrays));
      return request;
    };
    scores.push_back(score(name, written_case, Sampler::nuts, plan, pool, as_header));
  }
  return scores;
}

}  // namespace tercet
