// Sets up the sweeps of kernels/gibbs/tall.hpp.
#include <algorithm>
#include <bit>
#include <cmath>

#include "host/models/linear/ridge.hpp"
#include "host/samplers/gibbs/chains.hpp"
#include "host/samplers/gibbs/tall_sweeps.hpp"

namespace tercet::linear {
namespace {

constexpr i64 first_refit = 16;  // Later refits come whenever the warm-up has doubled.

// Orders the coefficients: unshrunk, then strong, then weak, each by falling signal to noise.
struct Ranking {
  Ranking(const Regression& model, const RoughFit& fit) : order(natural_order(model)) {
    const Ridge ridge(model, fit, order);
    std::vector<std::pair<int, double>> keys;
    for (int j = 0; j < model.size(); ++j) {
      const double z = std::abs(ridge.means[j]) / std::sqrt(ridge.variances[j]);
      const bool is_narrow = !model.shrinkage.is_horseshoe &&
                             ridge.variances[j] < 0.25 * fit.shrunk_sd * fit.shrunk_sd;
      const int kind = model.sds[j] > 0 ? 0 : z > 3 || is_narrow ? 1 : 2;
      keys.emplace_back(kind, -z);
      unshrunk += kind == 0 ? 1 : 0;
      strong += kind <= 1 ? 1 : 0;
    }
    std::ranges::stable_sort(order, {}, [&](int j) { return keys[j]; });
  }

  std::vector<int> order;
  int unshrunk = 0;
  int strong = 0;
};

class TallChains final : public GibbsChains {
 public:
  TallChains(RunContext& context, const std::vector<RoughFit>& fits)
      : GibbsChains(context),
        gpu_(context.backend.gpu()),
        fit_(fits.front()),
        ranking_(model_, fit_) {
    const Settings& settings = context.settings;
    if (gpu_ != nullptr) device_ = gpu_;
    arrange();
    states_ = Matrix(settings.chains.value_or(usual_chains()), tall_.state_size());
    // Chains that start in rival modes either mix or disagree.
    for (int k = 0; k < std::ssize(fits); ++k) {
      const Ridge ridge = k == 0 ? *ridge_ : Ridge(model_, fits[k], ranking_.order);
      for (int chain = k; chain < chains(); chain += static_cast<int>(fits.size()))
        start(chain, fits[k], ridge, Random(settings.seed, Purpose::start, chain, 0));
    }
    if (gpu_ != nullptr) TallSweeps::require_same(*gpu_, model_, tall_, states_.all());
    load();
  }

  int chains() const override { return static_cast<int>(states_.rows()); }
  int draws_per_slice() const override { return sweeps_->draws_per_slice(); }

 private:
  // The number must not depend on the thread count, or a seed would not repeat.
  int usual_chains() const {
    const double ess = ess_target(context_.target, context_.settings);
    const double wanted =
        gpu_ == nullptr ? std::min(ess / 1000, 256.0)
                        : std::min(ess / gpu_ess_per_chain,
                                   2.0 * gpu_->card().threads_to_fill() / team_size_of(tall_.size));
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(16.0, wanted))));
  }

  int usual_warmup() const override { return tall_.shrinkage.is_horseshoe ? 200 : 60; }

  void make_draws(i64 first, int draws, const DrawSink& sink) override {
    if (sink.values != nullptr) return sweeps_->advance(static_cast<u32>(first), draws, sink);
    for (const i64 end = first + draws; first < end;) {
      const i64 refit_at = std::max<i64>(first_refit, 2 * std::bit_floor<u64>(first));
      const i64 next = std::min(end, refit_at);
      sweeps_->advance(static_cast<u32>(first), static_cast<int>(next - first), sink);
      if (next == refit_at) refit();
      first = next;
    }
  }

  void serialize_states(Fields& fields) override {
    if (!fields.restores()) sweeps_->fetch_states();
    int count = chains();
    fields("chains", count);
    fields("order", ranking_.order);
    fields("strong", ranking_.strong);
    fields("sds", std::span(fit_.sds));
    fields("sigma", fit_.sigma);
    if (fields.restores()) {
      std::vector<int> sorted = ranking_.order;
      std::ranges::sort(sorted);
      fields.require(count > 0 && count <= 1 << 20 && sorted == natural_order(model_) &&
                     ranking_.strong >= ranking_.unshrunk && ranking_.strong <= tall_.size);
      arrange();
      states_ = Matrix(count, tall_.state_size());
    }
    fields("states", std::span(states_.all().values, states_.values().size()));
    if (fields.restores()) load();
  }

  void describe(Result& result) const override {
    result.method += "sweeps on the triangular factor";
  }

  static Columns columns_of(const Matrix& triangle, std::vector<double>& squared_norms) {
    squared_norms.resize(triangle.columns());
    for (i64 j = 0; j < triangle.columns(); ++j)
      squared_norms[j] = squared_norm(triangle.column(j));
    return {triangle.values().data(), squared_norms.data(), static_cast<int>(triangle.rows()),
            true};
  }

  // The normal priors become those that the chains have now, in their geometric mean.
  void refit() {
    sweeps_->fetch_states();
    const int size = tall_.size;
    const auto mean_of = [&](int item, const auto& function) {
      double sum = 0;
      for (const double value : states_.column(item)) sum += function(value);
      return sum / chains();
    };
    const auto log_sd = [&](double local) {
      return -0.5 * std::log(local + tall_.shrinkage.slab_precision);
    };
    std::vector<int> places(size);
    for (int j = 0; j < size; ++j) {
      places[ranking_.order[j]] = j;
      if (j >= ranking_.unshrunk)
        fit_.sds[ranking_.order[j]] = std::exp(mean_of(size + 2 + j, log_sd));
    }
    fit_.sigma = std::exp(mean_of(size, std::identity()));
    fit_.shrunk_sd = std::sqrt(2) * std::exp(mean_of(size + 1, std::identity()));
    ranking_ = Ranking(model_, fit_);
    const Matrix before = states_;
    for (int j = 0; j < size; ++j) {
      for (const int offset : {0, size + 2})
        std::ranges::copy(before.column(offset + places[ranking_.order[j]]),
                          states_.column(offset + j).begin());
    }
    arrange();
    load();
  }

  // Sends the sweep and the states to the device, after any change to either.
  void load() { sweeps_.emplace(*device_, gpu_, model_, tall_, states_); }

  // If the coefficients are nearly uncorrelated, sweeps of the coordinates alone mix well, at a
  // third of the cost.
  bool is_nearly_orthogonal(const Ridge& ridge) const {
    for (int j = 0; j < tall_.size; ++j) {
      const double precision =
          norms_[0][j] / (fit_.sigma * fit_.sigma) + std::pow(fit_.sds[ranking_.order[j]], -2);
      if (ridge.variances[j] * precision > 1.3) return false;
    }
    return !tall_.shrinkage.is_horseshoe;
  }

  void arrange() {
    const int size = model_.size();
    const Ridge& ridge = ridge_.emplace(model_, fit_, ranking_.order);
    images_ = Matrix(size + 1, size);
    multiply(ridge.triangle.all().columns_from(0, size), ridge.directions.all(), images_.all());
    means_.clear();
    for (const int j : ranking_.order) means_.push_back(model_.means[j]);
    tall_ = {size,
             ranking_.unshrunk,
             ranking_.strong,
             static_cast<double>(model_.rows),
             std::pow(ridge.triangle(size, size), 2),
             columns_of(ridge.triangle, norms_[0]),
             ridge.triangle.column(size).data(),
             columns_of(ridge.directions, norms_[1]),
             columns_of(images_, norms_[2]),
             means_.data(),
             ranking_.order.data(),
             model_.noise,
             model_.shrinkage,
             context_.settings.seed,
             model_.shrinkage.is_horseshoe ? 4 : 1,
             1};
    if (is_nearly_orthogonal(ridge)) tall_.draws_per_direction_sweep = 8;
  }

  // The coefficients start twice as widely scattered as they are under the rough fit.
  void start(int chain, const RoughFit& fit, const Ridge& ridge, Random random) {
    const int size = tall_.size;
    std::vector<double> values = ridge.means;
    for (int k = 0; k < size; ++k)
      add_multiple(2 * random.normal_pair().sine, ridge.directions.column(k), values);
    for (int j = 0; j < size; ++j) {
      states_(chain, j) = values[j];
      states_(chain, size + 2 + j) = std::pow(fit.sds[ranking_.order[j]], -2);
    }
    const auto offsets = random.normal_pair();
    states_(chain, size) = tall_.noise.nearest(std::log(fit.sigma) + 0.5 * offsets.sine);
    states_(chain, size + 1) =
        tall_.shrinkage.nearest_log_scale(std::log(fit.shrunk_sd) + offsets.cosine);
  }

  Gpu* gpu_;
  RoughFit fit_;
  Ranking ranking_;
  std::optional<Ridge> ridge_;
  Matrix images_;
  std::vector<double> means_;
  std::array<std::vector<double>, 3> norms_;
  TallSweep tall_ = {};
  Matrix states_;
  std::optional<TallSweeps> sweeps_;
};

}  // namespace

Result run_tall_chains(RunContext& context) {
  return TallChains(context, fit_roughly(*context.target.regression)).run();
}

}  // namespace tercet::linear
