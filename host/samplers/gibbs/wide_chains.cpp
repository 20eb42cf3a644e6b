// Sets up the steps of wide_step.hpp, and chooses the hot coefficients.
#include <algorithm>
#include <cmath>

#include "host/cpu/model_batch.hpp"
#include "host/models/linear/plan.hpp"
#include "host/models/linear/ridge.hpp"
#include "host/samplers/gibbs/wide_step.hpp"

namespace tercet::linear {

void serialize(Fields& fields, WideState& state) {
  fields("values", std::span(state.values));
  fields("locals", std::span(state.locals));
  fields("scores", std::span(state.scores));
  fields("hot", state.hot);
  fields("log_sigma", state.log_sigma);
  fields("log_scale", state.log_scale);
  fields("rounding", state.rounding);
  fields.require(std::ranges::all_of(
      state.hot, [&](int j) { return j >= 0 && j < std::ssize(state.values); }));
}

WideNormals draw_normals(const WideData& data, int chain, u32 step) {
  const i64 size = data.model.size();
  const i64 height = data.model.x().rows;
  WideNormals normals = {Matrix(size, data.draws_per_step), Matrix(height, data.draws_per_step)};
  LaneRandom<Lanes> random(data.seed, Purpose::coefficients, chain * Lanes::size, step);
  random.fill_normal(normals.coefficients.all().values, size * data.draws_per_step);
  for (int draw = 0; draw < data.draws_per_step; ++draw)
    random.fill_normal(normals.noise.column(draw).data(), height);
  return normals;
}

namespace {

constexpr i64 most_hot = 128;
constexpr double most_rounding = 1e-4;

// With many rows a further draw costs little beside the step. The horseshoe needs steps more.
int draws_per_step_of(const Regression& model) {
  return model.x().rows >= 500 && !model.shrinkage.is_horseshoe ? 8 : 4;
}

class WideChains final : public Chains {
 public:
  explicit WideChains(const Job& job)
      : job_(job),
        products_(job.accelerator.products(job.model.x())),
        data_{job.model,
              *products_,
              {},
              static_cast<int>(job.model.size() - std::ranges::count(job.model.sds, 0.0)),
              job.context.settings.seed,
              draws_per_step_of(job.model)},
        states_(job.context.settings.chains.value_or(4)) {
    for (int j = 0; j < job.model.size(); ++j)
      data_.squared_norms.push_back(squared_norm(job.model.x().column(j)));
    const RoughFit fit = fit_roughly(job.model).front();
    for (int chain = 0; chain < count(); ++chain)
      start(fit, states_[chain], Random(data_.seed, Purpose::start, chain, 0));
  }

  int count() const override { return static_cast<int>(states_.size()); }
  int draws_per_step() const override { return data_.draws_per_step; }
  int draws_per_slice() const override { return draws_per_step() * steps_for(2e8, 1, 32); }

  // A step moves the slow parameters many times, so costly ones may be few.
  int usual_warmup() const override {
    return draws_per_step() * steps_for(2e10, 12, 50) * (job_.model.shrinkage.is_horseshoe ? 5 : 1);
  }

  void advance(i64 first, int draws, const Keep* keep) override {
    job_.context.pool.for_each(count(), [&](int chain) {
      for (int draw = 0; draw < draws; draw += draws_per_step()) {
        step_wide(data_, states_[chain], chain, static_cast<u32>(first + draw), draw, keep);
        if (keep == nullptr) choose_hot(states_[chain]);
      }
    });
  }

  void serialize(Fields& fields) override {
    for (WideState& state : states_) fields("chain", state);
  }

  std::string method() const override {
    return "exact draws through the rows' covariance, with sigma and the scale collapsed";
  }

  void review(Result& result) const override {
    if (std::ranges::max(states_, {}, &WideState::rounding).rounding < most_rounding) return;
    result.findings.push_back({Rule::covariance_rounding});
  }

 private:
  int steps_for(double operations, int fewest, int most) const {
    return static_cast<int>(
        std::clamp<double>(operations / wide_step_work(job_.model), fewest, most));
  }

  void start(const RoughFit& fit, WideState& state, Random random) const {
    const Regression& model = job_.model;
    const auto offsets = random.normal_pair();
    state.log_sigma = model.noise.nearest(std::log(fit.sigma) + offsets.sine);
    state.log_scale =
        model.shrinkage.nearest_log_scale(std::log(fit.shrunk_sd) + 0.5 * offsets.cosine);
    state.values = model.means;
    state.scores.resize(model.size());
    for (int j = 0; j < model.size(); ++j) {
      const double variance = -2 * std::exp(2 * state.log_scale) * std::log(random.uniform());
      state.locals.push_back(1 / (model.sds[j] > 0 ? model.sds[j] * model.sds[j] : variance));
    }
    choose_hot(state);
  }

  void choose_hot(WideState& state) const {
    const Regression& model = job_.model;
    const i64 count = data_.unshrunk + std::min({most_hot, model.x().rows / 4,
                                                 i64{model.size() - data_.unshrunk} / 4});
    state.hot = natural_order(model);
    std::ranges::partial_sort(state.hot, state.hot.begin() + count, {}, [&](int j) {
      return std::pair(model.sds[j] > 0 ? -infinity() : -std::abs(state.scores[j]), j);
    });
    state.hot.resize(count);
    state.rounding = 0;
  }

  Job job_;
  std::unique_ptr<Products> products_;
  WideData data_;
  std::vector<WideState> states_;
};

}  // namespace

std::unique_ptr<Chains> wide_chains(const Job& job) { return std::make_unique<WideChains>(job); }

}  // namespace tercet::linear
