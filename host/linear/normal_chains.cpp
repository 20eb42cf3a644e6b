// Under normal priors: sigma with the coefficients integrated out, then all of those in one block.
#include <algorithm>
#include <cmath>

#include "host/cpu/model_batch.hpp"
#include "host/linear/chains.hpp"
#include "host/linear/normal_posterior.hpp"
#include "host/linear/ridge.hpp"

namespace tercet::linear {
namespace {

class NormalChains final : public Chains {
 public:
  explicit NormalChains(const Job& job)
      : job_(job),
        posterior_(job.model, job.model.sds, job.context),
        products_(job.accelerator.products(posterior_.large_matrix())),
        log_sigmas_(job.context.settings.chains.value_or(16)) {
    Random random(job.context.settings.seed, Purpose::start, 0, 0);
    const double center = std::log(rough_sigma(job.model));
    for (double& start : log_sigmas_)
      start = job.model.noise.nearest(center + random.normal_pair().sine);
  }

  int count() const override { return static_cast<int>(log_sigmas_.size()); }
  int usual_warmup() const override { return 4 * draws_per_step(); }
  int draws_per_step() const override { return posterior_.spans() ? 16 : 4; }
  int draws_per_slice() const override {
    return draws_per_step() * std::clamp(2000 / job_.model.size(), 1, 64);
  }

  void advance(i64 first, int draws, const Keep& keep) override {
    job_.context.pool.for_each((count() + width - 1) / width, [&](int group) {
      for (int draw = 0; draw < draws; draw += draws_per_step())
        step(group * width, static_cast<u32>(first + draw), draw, keep);
    });
  }

  void name_state(Fields& fields) override { fields("log_sigma", std::span(log_sigmas_)); }
  std::string method() const override { return "sigma collapsed, coefficients in one block"; }

  void review(Result& result) const override {
    result.statistics.push_back({"rank", static_cast<double>(posterior_.rank())});
  }

 private:
  static constexpr int width = Lanes::size;

  void step(int first_chain, u32 number, int first_draw, const Keep& keep) {
    const u64 seed = job_.context.settings.seed;
    const ScalePrior& noise = job_.model.noise;
    const Spectrum spectrum = posterior_.spectrum();
    const int chains = std::min(width, count() - first_chain);
    double lanes[width];
    for (int k = 0; k < width; ++k) lanes[k] = log_sigmas_[first_chain + std::min(k, chains - 1)];
    LaneRandom<Lanes> random(seed, gibbs_purpose, first_chain, number);
    const auto log_density = [&](const Lanes& x) {
      return spectrum.log_marginal(x) + noise.log_kernel(x);
    };
    std::vector<double> sigmas;
    for (int draw = 0; draw < draws_per_step(); ++draw) {
      if (noise.is_free()) store_lanes(slice(load_lanes<Lanes>(lanes), log_density, random), lanes);
      for (int k = 0; k < chains; ++k) sigmas.push_back(std::exp(lanes[k]));
    }
    std::copy_n(lanes, chains, &log_sigmas_[first_chain]);
    if (!keep) return;
    Matrix coefficients = posterior_.draw(*products_, sigmas, seed, first_chain, number);
    for (int k = 0; k < coefficients.columns(); ++k)
      keep(first_chain + k % chains, first_draw + k / chains, coefficients.column(k), sigmas[k], 0);
  }

  Job job_;
  NormalPosterior posterior_;
  std::unique_ptr<Products> products_;
  std::vector<double> log_sigmas_;
};

}  // namespace

std::unique_ptr<Chains> normal_chains(const Job& job) {
  return std::make_unique<NormalChains>(job);
}

}  // namespace tercet::linear
