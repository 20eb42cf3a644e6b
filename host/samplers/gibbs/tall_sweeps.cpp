#include "host/samplers/gibbs/tall_sweeps.hpp"

#include "host/cpu/model_batch.hpp"
#include "host/models/linear/gpu_check.hpp"
#include "host/stats/draws.hpp"

namespace tercet::linear {
namespace {

// The draws go to a compact buffer first. Written straight to the sink, each coefficient of each
// draw would touch another page of memory.
[[gnu::flatten]] void advance_lanes(AdvanceChains kernel, int first_chain) {
  const DrawSink sink = kernel.writer.sink;
  const int columns = kernel.sweep.size + kernel.writer.transform.scale_count();
  const int chains = std::min<int>(Lanes::size, kernel.chains - first_chain);
  Matrix made(columns, kernel.writer.is_warm_up() ? 0 : i64{chains} * kernel.draws);
  if (!kernel.writer.is_warm_up())
    kernel.writer.sink = {made.all().values, i64{columns} * kernel.draws, 1};
  kernel.writer.draw_stride = columns;
  kernel.first_chain = first_chain;
  std::vector<Lanes> memory(kernel.sweep.memory_size());
  kernel.run(memory.data(), first_chain, SoloTeam{});
  for (int k = 0; k < chains && !kernel.writer.is_warm_up(); ++k) {
    for (int j = 0; j < columns; ++j) {
      for (int draw = 0; draw < kernel.draws; ++draw)
        sink.write(j, first_chain + k, draw, made(j, i64{k} * kernel.draws + draw));
    }
  }
}

}  // namespace

TallSweeps::TallSweeps(Device& device, Gpu* gpu, const Regression& model, const TallSweep& sweep,
                       Matrix& states)
    : device_(device),
      gpu_(gpu),
      arrays_(device),
      states_(device, {states.all().values, states.values().size()}),
      scratch_(device),
      kernel_{sweep,
              model.draw_writer({}),
              states_.data(),
              static_cast<int>(states.rows()),
              nullptr,
              0,
              0,
              0} {
  TallSweep& own = kernel_.sweep;
  for (Columns* columns : {&own.x, &own.directions, &own.images}) {
    arrays_.send(columns->values, i64{columns->rows} * own.size);
    arrays_.send(columns->squared_norms, own.size);
  }
  arrays_.send(own.y, own.size);
  arrays_.send(own.means, own.size);
  arrays_.send(own.order, own.size);
  arrays_.send(kernel_.writer.transform);
}

// The operations of one GPU thread for one draw. Each thread of a team makes every random number.
double TallSweeps::thread_operations() const {
  const TallSweep& sweep = kernel_.sweep;
  const SweepCost cost(sweep.size);
  return sweep.sweeps_per_draw * (cost.vector / team_size_of(sweep.size) + cost.scalar);
}

double TallSweeps::seconds_per_draw() const {
  return gpu_->card().seconds_per_call(thread_operations() * team_size_of(kernel_.sweep.size), 0);
}

int TallSweeps::draws_per_slice() const {
  const TallSweep& sweep = kernel_.sweep;
  if (gpu_ == nullptr)
    return std::clamp(4'000'000 / (sweep.size * sweep.size * sweep.sweeps_per_draw), 1, 256);
  return static_cast<int>(fitting_a_launch(
      std::max(Card::serial_seconds(thread_operations()), kernel_.chains * seconds_per_draw()),
      256));
}

void TallSweeps::advance(u32 first, int draws, const DrawSink& sink) {
  kernel_.first = first;
  kernel_.draws = draws;
  kernel_.writer.sink = sink;
  if (gpu_ != nullptr) return advance_in_teams();
  constexpr int width = Lanes::size;
  device_.share((kernel_.chains + width - 1) / width,
                [&](int group) { advance_lanes(kernel_, group * width); });
}

void TallSweeps::advance_in_teams() {
  const int chains = kernel_.chains;
  scratch_.reset(i64{chains} * kernel_.sweep.memory_size());
  kernel_.scratch = scratch_.data();
  const auto wave = static_cast<int>(
      gpu_ != nullptr ? fitting_a_launch(kernel_.draws * seconds_per_draw(), chains) : chains);
  for (AdvanceChains next = kernel_; next.first_chain < chains; next.first_chain += wave) {
    if (!next.writer.is_warm_up())
      next.writer.sink.values =
          kernel_.writer.sink.values + next.first_chain * next.writer.sink.chain_stride;
    device_.for_each(std::min(wave, chains - next.first_chain), next, (next.sweep.size + 1) / 2);
  }
  // Limits and Ctrl-C should see the work that is done, and not that which is queued.
  if (gpu_ != nullptr) gpu_->wait();
}

// The CPU takes one chain at a time here, since SIMD lanes draw other random numbers than teams do.
void TallSweeps::require_same(Gpu& gpu, const Regression& model, const TallSweep& sweep,
                              ConstBlock states) {
  const auto outcome_on = [&](Device& device, Gpu* card) {
    Matrix ends(states.rows_from(0, std::min<i64>(states.rows, 4)));
    Draws draws(static_cast<int>(model.names.size()), static_cast<int>(ends.rows()), 2, 0, device);
    TallSweeps sweeps(device, card, model, sweep, ends);
    sweeps.kernel_.draws = 2;
    sweeps.kernel_.writer.sink = draws.sink(0);
    sweeps.advance_in_teams();
    sweeps.fetch_states();
    draws = std::move(draws).moved_to(host_device());
    return std::pair(
        ends, Matrix(ConstBlock{draws.column(0), draws.count(), draws.dim(), draws.count()}));
  };
  const auto tested = outcome_on(gpu, &gpu);
  const auto trusted = outcome_on(host_device(), nullptr);
  require_close(tested.first.all(), trusted.first.all(), "Gibbs sweeps");
  require_close(tested.second.all(), trusted.second.all(), "draws");
}

}  // namespace tercet::linear
