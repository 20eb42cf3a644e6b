// Under normal priors every draw is exact, so the chains have no state and need no warm-up.
#include "host/models/linear/exact_draws.hpp"
#include "host/samplers/gibbs/chains.hpp"

namespace tercet::linear {
namespace {

class NormalChains final : public GibbsChains {
 public:
  using GibbsChains::GibbsChains;

  int chains() const override { return context_.settings.chains.value_or(16); }
  int draws_per_slice() const override {
    return draws_per_step() * std::clamp(2000 / model_.size(), 1, 64);
  }

 private:
  int usual_warmup() const override { return 0; }
  int draws_per_step() const override { return exact_.posterior.spans() ? 16 : 4; }

  void make_draws(i64 first, int draws, const DrawSink& sink) override {
    constexpr int together = 8;  // The draws of so many chains make one matrix product.
    if (sink.values == nullptr) return;
    context_.pool.for_each((chains() + together - 1) / together, [&](int group) {
      DrawSink next = sink;
      for (int draw = 0; draw < draws; draw += draws_per_step()) {
        next.values = sink.values + draw;
        exact_.write(group * together, std::min(together, chains() - group * together),
                     draws_per_step(), static_cast<u32>(first + draw), next);
      }
    });
  }

  void describe(Result& result) const override {
    result.method += "sigma collapsed, coefficients in one block";
    result.statistics.push_back({"rank", static_cast<double>(exact_.posterior.rank())});
  }

  ExactDraws exact_{model_, context_.backend, context_.pool, context_.settings.seed};
};

}  // namespace

Result run_normal_chains(RunContext& context) { return NormalChains(context).run(); }

}  // namespace tercet::linear
