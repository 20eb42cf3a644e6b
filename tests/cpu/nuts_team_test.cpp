// One NUTS chain shared by real threads, as a warp would share it.
#include <gtest/gtest.h>

#include <barrier>
#include <numeric>
#include <thread>
#include <vector>

#include "host/base/priors.hpp"
#include "host/samplers/hamiltonian/metric.hpp"
#include "kernels/nuts.hpp"

namespace tercet {
namespace {

struct Meeting {
  explicit Meeting(int size) : barrier(size), parts(size) {}

  std::barrier<> barrier;
  std::vector<double> parts;
};

struct ThreadTeam {
  int rank() const { return member; }
  int size() const { return static_cast<int>(meeting->parts.size()); }
  void barrier() const { meeting->barrier.arrive_and_wait(); }

  double sum(double part) const {
    meeting->parts[member] = part;
    barrier();
    const double total = std::accumulate(meeting->parts.begin(), meeting->parts.end(), 0.0);
    barrier();
    return total;
  }

  Meeting* meeting;
  int member;
};

// Odd, and no multiple of a team's size.
constexpr int chain_dim = 7;
constexpr int chain_length = 25;

// A normal in which each coordinate is tied to the one before, so that members read each other's.
double tied_log_density(const double* x, double* gradient) {
  double sum = 0;
  for (int i = 0; i < chain_dim; ++i) {
    const double stretch = x[i] - (i > 0 ? 0.8 * x[i - 1] : 0);
    sum -= 0.5 * stretch * stretch;
    gradient[i] = -stretch;
    if (i > 0) gradient[i - 1] += 0.8 * stretch;
  }
  return sum;
}

// Fitted to other draws than the posterior's, so that it has terms.
std::vector<double> some_curve() {
  constexpr int count = 400;
  std::vector<double> draws(count * chain_dim);
  Random(1, Purpose::simulation, 0, 0).fill_normal(draws.data(), count * chain_dim);
  for (int k = 0; k < count * chain_dim; k += chain_dim)
    draws[k + 3] += 0.3 * draws[k] * draws[k + 1];
  return curved_metric({draws.data(), draws.data(), 1, count, chain_dim}).value_or(Metric{}).factor;
}

class SharedChain {
 public:
  SharedChain(MetricKind kind, double step_size) : step_size_(step_size) {
    const bool dense = kind == MetricKind::dense;
    state_.back() = tied_log_density(state_.data(), state_.data() + chain_dim);
    for (int i = 0; i < chain_dim; ++i) {
      factor_[dense ? i * chain_dim + i : i] = 1 + 0.05 * i;
      for (int j = 0; dense && j < i; ++j) factor_[i * chain_dim + j] = 0.3 / (i - j);
    }
    job_.curved = kind == MetricKind::curved;
    if (job_.curved) factor_ = some_curve();
    job_.workers = 1;
    job_.dim = chain_dim;
    job_.seed = 1;
    job_.iterations = chain_length;
    job_.max_depth = 4;
    job_.states = state_.data();
    job_.step_sizes = &step_size_;
    job_.factors = factor_.data();
    job_.dense = dense;
    job_.tallies = &tally;
    job_.sink.values = draws.data();
    job_.sink.parameter_stride = chain_length;
    job_.priors = priors_.data();
  }

  template <class Team>
  void run_as(Team team) {
    NutsJob::Worker<int, Team> worker(job_, 0, chain_dim, scratch_.data(), team);
    double gradient[chain_dim];
    Answer answer{};
    answer.extras = gradient;
    answer.extra_stride = 1;
    while (const double* point = worker.propose()) {
      answer.log_like = tied_log_density(point, gradient);
      worker.tell(answer);
    }
  }

  std::vector<double> draws = std::vector<double>(chain_dim * chain_length);
  ChainTally tally;

 private:
  double step_size_;
  std::vector<double> state_ = std::vector<double>(NutsJob::state_size(chain_dim), 0.5);
  std::vector<double> factor_ = std::vector<double>(chain_dim * chain_dim);
  std::vector<double> scratch_ = std::vector<double>(NutsJob::scratch_size(chain_dim));
  std::vector<Prior> priors_ = std::vector<Prior>(chain_dim, normal(0, 1));
  NutsJob job_{};
};

ChainTally expect_team_matches_solo(int size, MetricKind kind, double step_size) {
  SharedChain solo(kind, step_size);
  solo.run_as(SoloTeam{});

  SharedChain shared(kind, step_size);
  Meeting meeting(size);
  std::vector<std::thread> threads(size);
  for (int member = 0; member < size; ++member) {
    threads[member] = std::thread([&, member] { shared.run_as(ThreadTeam{&meeting, member}); });
  }
  for (std::thread& thread : threads) thread.join();

  for (std::size_t k = 0; k < solo.draws.size(); ++k) {
    EXPECT_NEAR(shared.draws[k], solo.draws[k], 1e-10);
  }
  EXPECT_EQ(shared.tally.gradients, solo.tally.gradients);
  EXPECT_EQ(shared.tally.divergences, solo.tally.divergences);
  EXPECT_NEAR(shared.tally.acceptance, solo.tally.acceptance, 1e-9);
  return solo.tally;
}

TEST(NutsTeam, DrawsAsOneThreadDoes) {
  for (const MetricKind kind : {MetricKind::diagonal, MetricKind::dense, MetricKind::curved}) {
    for (const int size : {2, 3}) {
      EXPECT_GT(expect_team_matches_solo(size, kind, 0.4).acceptance, 0.5 * chain_length);
    }
  }
}

TEST(NutsTeam, MayHaveMoreThreadsThanDimensions) {
  expect_team_matches_solo(8, MetricKind::dense, 0.6);
}

TEST(NutsTeam, StaysTogetherAtDivergencesAndTheDepthLimit) {
  EXPECT_GT(expect_team_matches_solo(3, MetricKind::diagonal, 10).divergences, 0);
  EXPECT_GT(expect_team_matches_solo(2, MetricKind::diagonal, 0.01).depth_limit_hits, 0);
}

}  // namespace
}  // namespace tercet
