// Sets up the steps of wide_step.hpp, and chooses the hot coefficients.
#include <algorithm>
#include <cmath>

#include "host/cpu/model_batch.hpp"
#include "host/models/linear/ridge.hpp"
#include "host/samplers/gibbs/chains.hpp"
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
  if (fields.has("favourites")) {
    fields("favourites", state.favourites);
    fields("merits", std::span(state.merits));
  }
  const auto is_index = [&](int j) { return j >= 0 && j < std::ssize(state.values); };
  fields.require(std::ranges::all_of(state.hot, is_index) &&
                 std::ranges::all_of(state.favourites, is_index));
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

// With many rows a further draw costs little beside forming the covariance. The horseshoe makes
// fewer draws in a step, since its local scales mix slowly and change only between steps.
int draws_per_step_of(const Regression& model) {
  return model.x().rows >= 500 && !model.shrinkage.is_horseshoe ? 8 : 4;
}

class WideChains final : public GibbsChains {
 public:
  explicit WideChains(RunContext& context)
      : GibbsChains(context),
        data_{model_,
              {model_.x(), context.device(), context.backend.gpu()},
              {},
              static_cast<int>(model_.size() - std::ranges::count(model_.sds, 0.0)),
              context.settings.seed,
              draws_per_step_of(model_)},
        states_(context.settings.chains.value_or(4)) {
    for (int j = 0; j < model_.size(); ++j)
      data_.squared_norms.push_back(squared_norm(model_.x().column(j)));
    const RoughFit fit = fit_roughly(model_).front();
    for (int chain = 0; chain < chains(); ++chain)
      start(fit, states_[chain], Random(data_.seed, Purpose::start, chain, 0));
  }

  int chains() const override { return static_cast<int>(states_.size()); }
  int draws_per_slice() const override { return draws_per_step() * steps_for(2e8, 1, 32); }

 private:
  int draws_per_step() const override { return data_.draws_per_step; }

  // A step moves the slow parameters many times, so costly ones may be few.
  int usual_warmup() const override {
    return draws_per_step() * steps_for(2e10, 12, 50) * (model_.shrinkage.is_horseshoe ? 3 : 1);
  }

  void make_draws(i64 first, int draws, const DrawSink& sink) override {
    const DrawWriter writer = model_.draw_writer(sink);
    context_.pool.for_each(chains(), [&](int chain) {
      for (int draw = 0; draw < draws; draw += draws_per_step()) {
        step_wide(data_, states_[chain], chain, static_cast<u32>(first + draw), draw, writer);
        if (writer.is_warm_up()) choose_hot(states_[chain]);
      }
    });
  }

  void serialize_states(Fields& fields) override {
    for (WideState& state : states_) fields("chain", state);
  }

  void describe(Result& result) const override {
    result.method += "exact draws through the rows' covariance, with sigma and the scale collapsed";
    if (std::ranges::max(states_, {}, &WideState::rounding).rounding < most_rounding) return;
    result.findings.push_back({Rule::covariance_rounding});
  }

  int steps_for(double operations, int fewest, int most) const {
    return static_cast<int>(std::clamp<double>(operations / wide_step_work(model_), fewest, most));
  }

  // That at which the prior accounts for the response's scatter: a coefficient's mean variance is
  // about tau times the slab's width. From a far larger tau, with many variances at the slab's, a
  // chain would take thousands of steps to come down.
  double fitting_tau() const {
    std::vector<double> rest(model_.y().begin(), model_.y().end());
    double squared_norms = 1e-300;
    for (int j = 0; j < model_.size(); ++j) {
      add_multiple(-model_.means[j], model_.x().column(j), rest);
      if (model_.sds[j] == 0) squared_norms += data_.squared_norms[j];
    }
    const double variance = squared_norm(rest) / squared_norms;
    const double sd = std::sqrt(variance);
    return std::clamp(variance * std::sqrt(model_.shrinkage.slab_precision), sd / model_.size(),
                      sd);
  }

  void start(const RoughFit& fit, WideState& state, Random random) const {
    const auto offsets = random.normal_pair();
    state.log_sigma = model_.noise.nearest(std::log(fit.sigma) + offsets.sine);
    const bool is_horseshoe = model_.shrinkage.is_horseshoe;
    const double scale = is_horseshoe ? fitting_tau() : fit.shrunk_sd;
    state.log_scale = model_.shrinkage.nearest_log_scale(std::log(scale) + 0.5 * offsets.cosine);
    state.values = model_.means;
    state.scores.resize(model_.size());
    state.merits.resize(model_.size());
    for (int j = 0; j < model_.size(); ++j) {
      const double u = random.uniform();
      const double variance =
          std::exp(2 * state.log_scale) *
          (is_horseshoe ? std::pow(std::tan(two_pi / 4 * u), 2) : -2 * std::log(u));
      state.locals.push_back(1 / (model_.sds[j] > 0 ? model_.sds[j] * model_.sds[j] : variance));
    }
    choose_hot(state);
  }

  void choose_hot(WideState& state) const {
    const i64 count = data_.unshrunk + std::min({most_hot, model_.x().rows / 4,
                                                 i64{model_.size() - data_.unshrunk} / 4});
    state.hot = natural_order(model_);
    std::ranges::partial_sort(state.hot, state.hot.begin() + count, {}, [&](int j) {
      return std::pair(model_.sds[j] > 0 ? -infinity() : -std::abs(state.scores[j]), j);
    });
    state.hot.resize(count);
    state.rounding = 0;
  }

  WideData data_;
  std::vector<WideState> states_;
};

}  // namespace

Result run_wide_chains(RunContext& context) { return WideChains(context).run(); }

}  // namespace tercet::linear
