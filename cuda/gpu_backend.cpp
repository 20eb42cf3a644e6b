#include "cuda/gpu_backend.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "kernels/stepping/step.hpp"

namespace tercet {
namespace {

constexpr int steps_per_graph = 8;
// Of all that is queued before the host looks again. Ctrl-C waits for no more, and a display's
// watchdog allows one kernel several seconds.
constexpr double seconds_per_wait = 0.05;
constexpr i64 most_slot_bytes = i64{1} << 30;

constexpr Need need_of(Space space) {
  if (space == Space::unconstrained) return Need::gradient;
  return space == Space::collapsed ? Need::collapsed : Need::value;
}

class GpuBackend final : public Backend {
 public:
  GpuBackend(std::shared_ptr<Gpu> gpu, std::unique_ptr<GpuModel> model,
             const ModelParameters& parameters)
      : gpu_(std::move(gpu)),
        model_(std::move(model)),
        size_(static_cast<int>(parameters.priors.size())),
        coefficients_(parameters.coefficients),
        priors_(*gpu_, parameters.priors) {
    std::vector<int> axes(2 * size_, -1);
    int collapsed_dim = 0;
    for (int i = 0; i < size_; ++i) {
      if (!parameters.priors[i].is_free()) continue;
      axes[i] = dim_++;
      const int k = i - parameters.first_coefficient;
      if (k < 0 || k >= coefficients_) axes[size_ + i] = collapsed_dim++;
    }
    axes_.assign(axes);
    fault_point_.reset(size_);
  }

  Device& device() override { return *gpu_; }

  // Shards and teams give each chain more threads.
  int full_width() const override {
    const int threads = std::clamp(std::max(model_->most_shards(), dim_ / 16), 1, 32);
    const i64 width = std::min<i64>(gpu_->card().threads_to_fill() / threads,
                                    most_slots(NutsJob::scratch_size(dim_)));
    return static_cast<int>(std::bit_floor<u64>(width));
  }

  std::optional<double> calls_per_launch() const override {
    return seconds_per_wait / seconds_per_call();
  }

  u64 repeat(const AnyJob& any_job, int rounds, const AfterRound& after) override {
    return std::visit(
        [&](const auto& job) -> u64 {
          if (job.workers == 0) return 0;
          return model_->fuses(any_job) ? run_fused(job, any_job, rounds, after)
                                        : run_stepped(job, any_job.index(), rounds, after);
        },
        any_job);
  }

  bool fill_outputs(const OutputCall& call) override { return model_->fill_outputs(call); }
  double compile_seconds() const override { return model_->compile_seconds(); }

 private:
  double seconds_per_call() const {
    return gpu_->card().seconds_per_call(model_->operations(), dim_);
  }

  i64 most_slots(int scratch_size) const {
    const i64 bytes = sizeof(Slot) + model_->bytes_per_point() +
                      sizeof(double) * (scratch_size + 5 * size_ + conditional_size(coefficients_));
    const i64 budget = std::min<i64>(most_slot_bytes, gpu_->card().memory_bytes / 8);
    return std::clamp<i64>(std::min(1.0 * budget / bytes, 4 * *calls_per_launch()), 1, 1 << 18);
  }

  template <class Job>
  void begin(const Job& job, int workers, int rounds) {
    const LaunchReport fresh = {
        .fault_point = fault_point_.data(), .active = workers, .rounds_left = rounds};
    gpu_->enqueue(1, BeginJob<Job>{job, fresh, stored_job<Job>(), report_.data()});
  }

  template <class Job>
  Job* stored_job() {
    return reinterpret_cast<Job*>(job_.data());
  }

  // The only wait of a run.
  template <class Job>
  LaunchReport read_report(const Job& job) {
    const LaunchReport report = report_.read(0);
    if (report.faulted != 0)
      report_fault(Job::space, download(*gpu_, fault_point_.data(), job.dim), report.faulted);
    return report;
  }

  template <class Job>
  u64 run_fused(const Job& job, const AnyJob& any_job, int rounds, const AfterRound& after) {
    const double round_seconds = job.expected_steps * Card::serial_seconds(model_->operations());
    const auto per_wait = static_cast<int>(std::min(1e6, 1 + seconds_per_wait / round_seconds));
    begin(job, job.workers, 0);
    for (int round = 1; round <= rounds; ++round) {
      model_->run_fused(any_job, report_.data());
      if (after) after();
      if (round % per_wait != 0 || round == rounds) continue;
      read_report(job);
      interrupt.check();
    }
    const u64 calls = read_report(job).calls;
    if constexpr (std::is_same_v<Job, HmcJob>) {
      if (!has_checked_fused_hmc_) require_true_densities(job);
    }
    return calls;
  }

  // A model's fused kernel is not the one that was compared with the CPU before the run, so the
  // densities that it first leaves are compared with that one's.
  void require_true_densities(const HmcJob& job) {
    const int count = std::min(job.workers, 64);
    const int size = HmcJob::state_size(dim_);
    Buffer<double> points(*gpu_, i64{count} * dim_);
    Buffer<double> answers(*gpu_, 2 * count);
    const std::size_t bytes = sizeof(double) * dim_;
    gpu_->copy(Direction::within, {points.data(), job.states, bytes, std::size_t(count), bytes,
                                   sizeof(double) * size});
    const EvaluateJob<Space::unconstrained> evaluation = {
        {count, dim_}, points.data(), answers.data(), answers.data() + count, nullptr, 0};
    run_stepped(evaluation, AnyJob(evaluation).index(), 1, {});
    const std::vector<double> states = download(*gpu_, job.states, i64{count} * size);
    const std::vector<double> separate = answers.download();
    for (int k = 0; k < count; ++k) {
      const double fused = states[i64{k} * size + 2 * dim_];
      if (!(std::abs(fused - separate[k] - separate[count + k]) < 1e-4 + 1e-9 * std::abs(fused)))
        throw DeviceError("the GPU's kernels disagree about the likelihood");
    }
    has_checked_fused_hmc_ = true;
  }

  // Workers beyond the slots go in later waves.
  template <class Job>
  u64 run_stepped(const Job& job, std::size_t kind, int rounds, const AfterRound& after) {
    const i64 groups = std::max<i64>(1, most_slots(Job::scratch_size(job.dim)) / job.group_size);
    const auto wave = static_cast<int>(std::min<i64>(job.workers, groups * job.group_size));
    if (rounds > 1 && wave == job.workers && !model_->needs_host()) {
      prepare(job, kind, wave);
      return run_rounds(job, rounds, after);
    }
    u64 calls = 0;
    for (int round = 0; round < rounds; ++round) {
      for (int first = 0; first < job.workers; first += wave) {
        prepare(job, kind, std::min(wave, job.workers - first));
        calls += run_wave(job, first);
      }
      if (after) after();
    }
    return calls;
  }

  template <class Job>
  void prepare(const Job& job, std::size_t kind, int slots) {
    const Shape shape = {kind, slots, job.group_size > 1};
    if (shape == shape_) return;
    shape_ = {};
    graph_.reset();
    const Need need = need_of(Job::space);
    const int extras = need == Need::gradient    ? size_
                       : need == Need::collapsed ? conditional_size(coefficients_)
                                                 : 0;
    const int extra_count = need == Need::gradient ? job.dim : extras;
    const int shards =
        need == Need::collapsed
            ? 1
            : std::clamp(4 * gpu_->card().threads_to_fill() / slots, 1, model_->most_shards());
    slots_.reset(slots);
    scratch_.reset(i64{slots} * Job::scratch_size(job.dim));
    points_.reset(i64{slots} * job.dim);
    extras_.reset(i64{slots} * extra_count);
    value_slopes_.reset(need == Need::gradient ? points_.size() : 0);
    parts_.reset(i64{slots} * shards * (1 + extras));
    parameters_.reset(i64{slots} * size_);
    parameters_.clear();
    pending_.reset(slots);
    pending_.clear();
    exchange_ = {job.dim,        extra_count,    slots_.data(),
                 points_.data(), extras_.data(), report_.data()};
    call_ = {slots, size_, extras, shards, pending_.data(), parameters_.data(), parts_.data()};
    model_->prepare(need, call_);
    // With no point pending. Libraries set themselves up on their first call, which a graph
    // forbids.
    if (!model_->needs_host()) model_->evaluate(need, call_);
    shape_ = shape;
  }

  template <class Job>
  void step_workers(const Job& job, StepPhase phase, int first = 0) {
    gpu_->enqueue(call_.points,
                  Step<Job>{stored_job<Job>(), exchange_, scratch_.data(), phase, first}, job.dim);
  }

  template <class Job>
  void take_steps(const Job& job, int count) {
    constexpr Need need = need_of(Job::space);
    const int* axes = axes_.data() + (need == Need::collapsed ? size_ : 0);
    for (int step = 0; step < count; ++step) {
      gpu_->enqueue(call_.points,
                    PlacePoints<Job::space>{exchange_, size_, priors_.data(), axes, pending_.data(),
                                            parameters_.data(), value_slopes_.data()},
                    size_);
      model_->evaluate(need, call_);
      if (call_.shards > 1)
        gpu_->enqueue(i64{call_.points} * (1 + call_.extras), AddShards{call_}, call_.shards / 8);
      gpu_->enqueue(
          call_.points,
          FinishAnswers{exchange_, call_, need == Need::gradient, axes, value_slopes_.data()},
          call_.extras);
      if (job.group_size > 1) step_workers(job, StepPhase::tell);
      step_workers(job, job.group_size > 1 ? StepPhase::propose : StepPhase::tell_and_propose);
    }
  }

  // Queues about so many steps, but no more than one wait's worth. Returns how many.
  double replay(Graph& graph, double steps) {
    const double step_seconds = Card::least_step_seconds + call_.points * seconds_per_call();
    const double graphs =
        std::ceil(std::clamp(steps, 1.0, 1 + seconds_per_wait / step_seconds) / steps_per_graph);
    for (int k = 0; k < graphs; ++k) graph.replay();
    return graphs * steps_per_graph;
  }

  // Steps after the last worker has ended do nothing, so the host may queue more than are needed.
  template <class Job>
  u64 run_wave(const Job& job, int first) {
    begin(job, call_.points, 0);
    step_workers(job, StepPhase::start, first);
    for (double queued = 0;;) {
      if (model_->needs_host() || (queued == 0 && job.expected_steps < steps_per_graph)) {
        const int steps = model_->needs_host() ? 1 : std::max(1, job.expected_steps);
        take_steps(job, steps);
        queued += steps;
      } else {
        if (!graph_) graph_ = gpu_->record([&] { take_steps(job, steps_per_graph); });
        queued += replay(*graph_, std::max(job.expected_steps - queued, queued / 3));
      }
      const LaunchReport report = read_report(job);
      if (report.active == 0) return report.calls;
      interrupt.check();
    }
  }

  // The device itself notes the end of each round, and starts the next.
  template <class Job>
  u64 run_rounds(const Job& job, int rounds, const AfterRound& after) {
    LaunchReport* report = report_.data();
    const auto graph = gpu_->record([&] {
      take_steps(job, steps_per_graph);
      gpu_->enqueue(1, CloseRound{report, job.workers});
      if (after) gpu_->gated(&report->round_ended, after);
      gpu_->gated(&report->round_begins, [&] { step_workers(job, StepPhase::start); });
    });
    begin(job, job.workers, rounds);
    step_workers(job, StepPhase::start);
    double wanted = 1.0 * rounds * (job.expected_steps + steps_per_graph);
    for (double queued = 0;;) {
      queued += replay(*graph, wanted);
      const LaunchReport seen = read_report(job);
      if (seen.rounds_left == 0) return seen.calls;
      interrupt.check();
      wanted = 1.1 * queued * seen.rounds_left / std::max(1, rounds - seen.rounds_left);
    }
  }

  // The kind of job, the number of slots, and whether workers are coupled.
  using Shape = std::tuple<std::size_t, int, bool>;

  std::shared_ptr<Gpu> gpu_;
  std::unique_ptr<GpuModel> model_;
  int size_;
  int coefficients_;
  int dim_ = 0;
  bool has_checked_fused_hmc_ = false;
  Buffer<Prior> priors_;
  Buffer<int> axes_{*gpu_};  // For all other spaces, and then for the collapsed one.
  Buffer<char> job_{*gpu_, sizeof(AnyJob)};
  Buffer<LaunchReport> report_{*gpu_, 1};
  Buffer<double> fault_point_{*gpu_};

  Shape shape_ = {};  // Of all below.
  Buffer<Slot> slots_{*gpu_};
  Buffer<double> scratch_{*gpu_};
  Buffer<double> points_{*gpu_};
  Buffer<double> extras_{*gpu_};
  Buffer<double> value_slopes_{*gpu_};
  Buffer<double> parameters_{*gpu_};
  Buffer<double> parts_{*gpu_};
  Buffer<int> pending_{*gpu_};
  Exchange exchange_ = {};
  ModelCall call_ = {};
  std::unique_ptr<Graph> graph_;
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(std::shared_ptr<Gpu> gpu, std::unique_ptr<GpuModel> model,
                                          const ModelParameters& parameters) {
  return std::make_unique<GpuBackend>(std::move(gpu), std::move(model), parameters);
}

}  // namespace tercet
