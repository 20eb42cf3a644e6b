#include "host/cpu/hmc_lanes.hpp"

#include <algorithm>
#include <vector>

#include "host/base/watch.hpp"
#include "host/cpu/model_batch.hpp"

namespace tercet {
namespace {

// The lanes of a worker are neighbouring columns of the batch.
[[gnu::flatten]] u64 drive_together(HmcJob job, int first, int end, const BatchFunction& function,
                                    const Backend& backend) {
  constexpr int lanes = Lanes::size;
  const int dim = job.dim;
  const int count = end - first;
  const int widest = std::max(lanes, function.lanes());
  const int stride = (count + widest - 1) / widest * widest;
  job.workers = end;  // So that spare lanes write nothing.

  std::vector<Lanes> scratch(i64{HmcJob::scratch_size(dim)} * (stride / lanes));
  std::vector<HmcJob::Worker<int, SoloTeam, Lanes>> workers;
  for (int column = 0; column < stride; column += lanes) {
    workers.emplace_back(job, first + column, dim,
                         &scratch[i64{HmcJob::scratch_size(dim)} * (column / lanes)], SoloTeam{});
  }
  std::vector<Lanes> columns(i64{2 + 2 * dim} * (stride / lanes), Lanes(0.0));
  auto* const points = reinterpret_cast<double*>(columns.data());
  double* const answers = points + i64{dim} * stride;

  for (u64 calls = 0;; calls += count) {
    bool goes_on = true;  // All workers end together.
    for (int column = 0; auto& worker : workers) {
      goes_on = worker.advance();
      for (int i = 0; i < dim; ++i) store_lanes(worker.point()[i], points + i * stride + column);
      column += lanes;
    }
    if (!goes_on) return calls;
    backend.interrupt.check();
    {
      const WatchedCall call;
      function.evaluate(Space::unconstrained, {count, dim, stride, points, answers});
    }
    for (int k = 0; k < count; ++k) {
      if (!Answer{answers[k], 0, nullptr, 0}.is_fault()) [[likely]]
        continue;
      std::vector<double> point(dim);
      for (int i = 0; i < dim; ++i) point[i] = points[i * stride + k];
      backend.report_fault(Space::unconstrained, std::move(point));
      answers[k] = -infinity();
    }
    // The function may leave out the spare columns, whose trajectories then diverge and stand
    // still.
    std::fill(answers + count, answers + stride, -infinity());
    for (int column = 0; auto& worker : workers) {
      const auto row = [&](int i) { return load_lanes<Lanes>(answers + i * stride + column); };
      worker.tell(row(0), row(1), [&](int i) { return row(2 + i); });
      column += lanes;
    }
  }
}

}  // namespace

u64 drive_hmc(const HmcJob& job, int first, int end, int slots, const BatchFunction& function,
              const Backend& backend) {
  u64 calls = 0;
  for (; first < end; first += slots)
    calls += drive_together(job, first, std::min(end, first + slots), function, backend);
  return calls;
}

}  // namespace tercet
