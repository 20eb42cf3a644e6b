// Sets up the sweeps of kernels/gibbs/tall.hpp.
#include <algorithm>
#include <bit>
#include <cmath>

#include "host/models/linear/plan.hpp"
#include "host/models/linear/ridge.hpp"
#include "host/samplers/gibbs/chains.hpp"

namespace tercet::linear {
namespace {

constexpr i64 first_refit = 16;  // And then whenever the warm-up so far has doubled.

// The unshrunk, then the strong, then the weak, each by falling signal to noise.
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

class TallChains final : public Chains {
 public:
  TallChains(const Job& job, const std::vector<RoughFit>& fits)
      : job_(job), fit_(fits.front()), ranking_(job.model, fit_) {
    const Settings& settings = job.context.settings;
    arrange();
    const double wanted =
        std::max(16.0, job.accelerator.most_chains(tall_, ess_target(job.model, settings)));
    states_ = Matrix(settings.chains.value_or(std::bit_floor(static_cast<unsigned>(wanted))),
                     tall_.state_size());
    // Chains that start in rival modes either mix or disagree.
    for (int k = 0; k < std::ssize(fits); ++k) {
      const Ridge ridge = k == 0 ? *ridge_ : Ridge(job.model, fits[k], ranking_.order);
      for (int chain = k; chain < count(); chain += static_cast<int>(fits.size()))
        start(chain, fits[k], ridge, Random(settings.seed, Purpose::start, chain, 0));
    }
    load();
  }

  int count() const override { return static_cast<int>(states_.rows()); }
  int usual_warmup() const override { return tall_.shrinkage.is_horseshoe ? 200 : 60; }
  int draws_per_slice() const override { return sweeps_->draws_per_slice(); }
  Device& device() const override { return job_.accelerator.device(); }

  void advance(i64 first, int draws, const Keep* keep) override {
    if (keep == nullptr) return warm_up(first, first + draws);
    sweeps_->advance(static_cast<u32>(first), draws, keep);
  }

  void serialize(Fields& fields) override {
    if (!fields.restores()) sweeps_->fetch_states();
    int chains = count();
    fields("chains", chains);
    fields("order", ranking_.order);
    fields("strong", ranking_.strong);
    fields("sds", std::span(fit_.sds));
    fields("sigma", fit_.sigma);
    if (fields.restores()) {
      std::vector<int> sorted = ranking_.order;
      std::ranges::sort(sorted);
      fields.require(chains > 0 && chains <= 1 << 20 && sorted == natural_order(job_.model) &&
                     ranking_.strong >= ranking_.unshrunk && ranking_.strong <= tall_.size);
      arrange();
      states_ = Matrix(chains, tall_.state_size());
    }
    fields("states", std::span(states_.all().values, states_.values().size()));
    if (fields.restores()) load();
  }

  std::string method() const override { return "sweeps on the triangular factor"; }

 private:
  static Columns columns_of(const Matrix& triangle, std::vector<double>& squared_norms) {
    squared_norms.resize(triangle.columns());
    for (i64 j = 0; j < triangle.columns(); ++j)
      squared_norms[j] = squared_norm(triangle.column(j));
    return {triangle.values().data(), squared_norms.data(), static_cast<int>(triangle.rows()),
            true};
  }

  void warm_up(i64 first, i64 end) {
    for (i64 next = first; first < end; first = next) {
      const i64 refit_at = std::max<i64>(first_refit, 2 * std::bit_floor<u64>(first));
      next = std::min(end, refit_at);
      sweeps_->advance(static_cast<u32>(first), static_cast<int>(next - first), nullptr);
      if (next == refit_at) refit();
    }
  }

  // The normal priors become those that the chains have now, in their geometric mean.
  void refit() {
    sweeps_->fetch_states();
    const int size = tall_.size;
    const auto mean_of = [&](int item, const auto& function) {
      double sum = 0;
      for (const double value : states_.column(item)) sum += function(value);
      return sum / count();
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
    ranking_ = Ranking(job_.model, fit_);
    const Matrix before = states_;
    for (int j = 0; j < size; ++j) {
      for (const int offset : {0, size + 2})
        std::ranges::copy(before.column(offset + places[ranking_.order[j]]),
                          states_.column(offset + j).begin());
    }
    arrange();
    load();
  }

  // After any change to the job or the states.
  void load() {
    sweeps_.reset();  // A GPU may not have room for two.
    sweeps_ = job_.accelerator.sweeps(tall_, states_.all());
  }

  // Then the coordinates alone mix well, at a third of the cost.
  bool is_nearly_orthogonal(const Ridge& ridge) const {
    for (int j = 0; j < tall_.size; ++j) {
      const double precision =
          norms_[0][j] / (fit_.sigma * fit_.sigma) + std::pow(fit_.sds[ranking_.order[j]], -2);
      if (ridge.variances[j] * precision > 1.3) return false;
    }
    return !tall_.shrinkage.is_horseshoe;
  }

  void arrange() {
    const Regression& model = job_.model;
    const int size = model.size();
    const Ridge& ridge = ridge_.emplace(model, fit_, ranking_.order);
    images_ = Matrix(size + 1, size);
    multiply(ridge.triangle.all().columns_from(0, size), ridge.directions.all(), images_.all());
    means_.clear();
    for (const int j : ranking_.order) means_.push_back(model.means[j]);
    tall_ = {size,
             ranking_.unshrunk,
             ranking_.strong,
             static_cast<double>(model.rows),
             std::pow(ridge.triangle(size, size), 2),
             columns_of(ridge.triangle, norms_[0]),
             ridge.triangle.column(size).data(),
             columns_of(ridge.directions, norms_[1]),
             columns_of(images_, norms_[2]),
             means_.data(),
             ranking_.order.data(),
             model.noise,
             model.shrinkage,
             job_.context.settings.seed,
             model.shrinkage.is_horseshoe ? 4 : 1,
             1};
    if (is_nearly_orthogonal(ridge)) tall_.draws_per_direction_sweep = 8;
  }

  // Twice as scattered as the rough fit.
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

  Job job_;
  RoughFit fit_;
  Ranking ranking_;
  std::optional<Ridge> ridge_;
  Matrix images_;
  std::vector<double> means_;
  std::array<std::vector<double>, 3> norms_;
  TallJob tall_ = {};
  Matrix states_;
  std::unique_ptr<Sweeps> sweeps_;
};

}  // namespace

std::unique_ptr<Chains> tall_chains(const Job& job) {
  return std::make_unique<TallChains>(job, fit_roughly(job.model));
}

}  // namespace tercet::linear
