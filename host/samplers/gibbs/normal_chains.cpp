// Under normal priors: sigma with the coefficients integrated out, then all of those in one block.
// Both draws are exact, so the chains have no state, and no mode of sigma can hold one.
#include <algorithm>

#include "host/models/linear/noise_law.hpp"
#include "host/models/linear/normal_posterior.hpp"
#include "host/samplers/gibbs/chains.hpp"

namespace tercet::linear {
namespace {

class NormalChains final : public Chains {
 public:
  explicit NormalChains(const Job& job)
      : job_(job),
        posterior_(job.model, job.model.sds, job.context.pool),
        noise_(posterior_.spectrum(), job.model.noise),
        products_(job.accelerator.products(posterior_.large_matrix())) {}

  int count() const override { return job_.context.settings.chains.value_or(16); }
  int usual_warmup() const override { return 0; }
  int draws_per_step() const override { return posterior_.spans() ? 16 : 4; }
  int draws_per_slice() const override {
    return draws_per_step() * std::clamp(2000 / job_.model.size(), 1, 64);
  }

  void advance(i64 first, int draws, const Keep* keep) override {
    if (keep == nullptr) return;
    job_.context.pool.for_each((count() + together - 1) / together, [&](int group) {
      for (int draw = 0; draw < draws; draw += draws_per_step())
        step(group * together, static_cast<u32>(first + draw), draw, *keep);
    });
  }

  void serialize(Fields& /*fields*/) override {}
  std::string method() const override { return "sigma collapsed, coefficients in one block"; }

  void review(Result& result) const override {
    result.statistics.push_back({"rank", static_cast<double>(posterior_.rank())});
  }

 private:
  static constexpr int together = 8;  // Chains, whose draws make one matrix product.

  void step(int first_chain, u32 number, int first_draw, const Keep& keep) {
    const u64 seed = job_.context.settings.seed;
    const int chains = std::min(together, count() - first_chain);
    Random random(seed, Purpose::gibbs, first_chain, number);
    std::vector<double> sigmas(static_cast<std::size_t>(chains) * draws_per_step());
    for (double& sigma : sigmas) sigma = noise_.quantile(random.uniform());
    Matrix coefficients = posterior_.draw(*products_, sigmas, seed, first_chain, number);
    for (int k = 0; k < coefficients.columns(); ++k)
      keep(first_chain + k % chains, first_draw + k / chains, &coefficients(0, k), sigmas[k], 0);
  }

  Job job_;
  NormalPosterior posterior_;
  NoiseLaw noise_;
  std::unique_ptr<Products> products_;
};

}  // namespace

std::unique_ptr<Chains> normal_chains(const Job& job) {
  return std::make_unique<NormalChains>(job);
}

}  // namespace tercet::linear
