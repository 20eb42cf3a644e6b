#include "host/models/linear/gpu_density.hpp"

#include <algorithm>

#include "cuda/gpu_backend.hpp"
#include "host/models/linear/device_arrays.hpp"
#include "problems/linear/batch.hpp"

namespace tercet::linear {
namespace {

// Runs the passes and products of problems/linear/model.hpp for all points at once.
struct GpuEngine {
  Gpu& gpu;
  const Formulas& formulas;
  i64 points;
  const int* pending;

  template <Pass pass>
  void run(const Arrays<double>& all) const {
    gpu.enqueue(points, RunPass<pass>{{formulas, all}, pending}, formulas.count);
  }

  void multiply(const Factor& factor, const double* from, int stride, double* to) const {
    const Columns& matrix = factor.matrix;
    gpu.multiply({factor.transposed ? factor.columns : matrix.rows,
                  points,
                  factor.transposed ? matrix.rows : factor.columns,
                  {matrix.values, matrix.rows, factor.transposed},
                  {from, stride}},
                 to);
  }
};

class GpuDensity final : public GpuModel {
 public:
  GpuDensity(Gpu& gpu, const GeneralForm& form)
      : gpu_(gpu),
        arrays_(gpu),
        priors_(gpu, form.priors),
        transform_(form.model.back_transform()),
        formulas_(form.formulas),
        operations_(density_operations(form.model)) {
    arrays_.send(formulas_.table, std::ssize(form.table));
    arrays_.send(transform_);
    std::vector<int> columns;
    columns.reserve(form.priors.size());
    int next = 0;
    for (const Prior& prior : form.priors) columns.push_back(prior.is_free() ? next++ : -1);
    columns_.assign(columns);
  }

  double operations() const override { return operations_; }
  i64 bytes_per_point() const override { return sizeof(double) * values_per_point(); }

  void prepare(Need /*need*/, const ModelCall& call) override {
    scratch_.reset(call.points * values_per_point());
    scratch_.clear();  // The products read the points that are not pending too.
  }

  void evaluate(Need need, const ModelCall& call) override {
    const GpuEngine engine = {gpu_, formulas_, call.points, call.pending};
    const Arrays<double> all = arrays_in(scratch_, call.points, call.parameters, call.parts);
    if (need != Need::gradient) return formulas_.evaluate<false>(engine, all);
    formulas_.evaluate<true>(engine, all);
    gpu_.enqueue(i64{call.points} * call.size, DeliverSlopes{call, all.gradient});
  }

  bool fill_outputs(const OutputCall& call) override {
    if (call.draws == 0) return true;
    constexpr i64 most_values = 1 << 24;
    const int size = formulas_.size();
    const i64 most = std::min(call.draws, 1 + most_values / values_per_point());
    Buffer<double> parameters(gpu_, most * size);
    Buffer<double> log_jacobians(gpu_, most);
    Buffer<double> scratch(gpu_, most * values_per_point());
    const Arrays<double> all = arrays_in(scratch, most, parameters.data(), log_jacobians.data());
    for (i64 first = 0; first < call.draws; first += most) {
      const i64 points = std::min(most, call.draws - first);
      gpu_.enqueue(
          points,
          GatherDraws{call, first, size, priors_.data(), columns_.data(), parameters.data()}, size);
      formulas_.place(GpuEngine{gpu_, formulas_, points, nullptr}, all);
      gpu_.enqueue(points, ShowDraws{call, first, {formulas_, all}, transform_}, formulas_.count);
    }
    return true;
  }

 private:
  i64 values_per_point() const {
    return 2 * formulas_.spectrum.axes + 2 * formulas_.count + formulas_.height + formulas_.size();
  }

  Arrays<double> arrays_in(Buffer<double>& scratch, i64 points, const double* parameters,
                           double* log_like) const {
    double* next = scratch.data();
    const auto take = [&](int length) { return std::exchange(next, next + points * length); };
    const int axes = formulas_.spectrum.axes;
    return {parameters,
            take(axes),
            take(axes),
            take(formulas_.count),
            take(formulas_.height),
            take(formulas_.count),
            take(formulas_.size()),
            log_like};
  }

  Gpu& gpu_;
  DeviceArrays arrays_;
  Buffer<Prior> priors_;
  Buffer<int> columns_{gpu_};
  BackTransform transform_;
  Formulas formulas_;
  double operations_;
  Buffer<double> scratch_{gpu_};
};

}  // namespace

std::unique_ptr<Backend> make_density_backend(std::shared_ptr<Gpu> gpu, const GeneralForm& form) {
  auto model = std::make_unique<GpuDensity>(*gpu, form);
  return make_gpu_backend(std::move(gpu), std::move(model), {form.priors});
}

}  // namespace tercet::linear
