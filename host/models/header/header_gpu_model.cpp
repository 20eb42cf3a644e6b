#include "host/models/header/header_gpu_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "kernels/stepping/fused_hmc.hpp"

namespace tercet {
namespace {

class HeaderGpuModel final : public GpuModel {
 public:
  HeaderGpuModel(Gpu& gpu, GpuProgram program)
      : gpu_(gpu),
        program_(std::move(program)),
        declared_(program_.declaration()),
        products_(gpu, program_.products()) {
    require_small_threads();
    table_.assign(declared_.table);
    priors_.assign(program_.priors());
    data_ = {declared_.layout, priors_.data()};
    data_.layout.table = table_.data();
  }

  double operations() const override { return declared_.operations; }

  // Each shard repeats all but the rows, which should not outweigh its share of them.
  int most_shards() const override {
    return static_cast<int>(std::clamp<double>(declared_.row_operations / serial_operations(), 1,
                                               shards_for_rows(declared_.layout.longest_vector)));
  }

  i64 bytes_per_point() const override { return products_.bytes_per_point(); }

  void prepare(Need need, const ModelCall& call) override {
    kernel(kernel_for(need));
    prepared_ = {data_, call, {}};
    if (kernel_for(need) != GpuKernel::collapsed) products_.prepare(prepared_);
  }

  void evaluate(Need need, const ModelCall& call) override {
    prepared_.call = call;
    products_.multiply(prepared_);
    gpu_.start(kernel(kernel_for(need)), data_of(prepared_), i64{call.points} * call.shards);
    if (need == Need::gradient) products_.multiply_back(prepared_);
  }

  // A run takes many chains only if it is long, and only a long run repays the compiling. The
  // answer depends on the job alone, so that a seed repeats whatever the cache holds.
  bool fuses(const AnyJob& any_job) override {
    const auto* job = std::get_if<HmcJob>(&any_job);
    return job != nullptr && job->workers >= gpu_.card().threads_to_fill() / 16 &&
           program_.has(GpuKernel::fused_hmc) && !wants_separate_kernels() &&
           is_short_when_fused(gpu_.card(), *job, operations());
  }

  void run_fused(const AnyJob& job, LaunchReport* report) override {
    FusedHmcCall call = {std::get<HmcJob>(job), table_.data(), report};
    gpu_.start(kernel(GpuKernel::fused_hmc), data_of(call), call.job.workers);
  }

  bool fill_outputs(const OutputCall& outputs) override {
    constexpr double seconds_per_launch = 0.05;
    if (!program_.has(GpuKernel::outputs)) return true;
    const double seconds = gpu_.card().seconds_per_call(serial_operations(), data_.layout.latents);
    const auto draws_per_launch = static_cast<i64>(1 + seconds_per_launch / seconds);
    for (i64 first = 0; first < outputs.draws; first += draws_per_launch) {
      ProgramOutputCall call = {data_, outputs, first};
      gpu_.start(kernel(GpuKernel::outputs), data_of(call),
                 std::min(draws_per_launch, outputs.draws - first));
    }
    return true;
  }

  double compile_seconds() const override { return compile_seconds_; }

 private:
  double serial_operations() const { return declared_.operations - declared_.row_operations; }

  void require_small_threads() const {
    constexpr double longest_seconds = 1;  // A display's watchdog allows about two.
    const model::Layout& layout = declared_.layout;
    if (const i64 bytes = program_.local_bytes(); bytes > i64{Gpu::most_local_bytes}) {
      throw DeviceError(
          fmt::format("the model needs {} KiB for each GPU thread, above CUDA's limit of {}",
                      bytes >> 10, Gpu::most_local_bytes >> 10));
    }
    // With coefficients, one thread sums their Gram matrix over all the rows.
    const double rows = layout.coefficients > 0 ? declared_.row_operations +
                                                      1.0 * layout.longest_vector *
                                                          layout.coefficients * layout.coefficients
                                                : declared_.row_operations / most_shards();
    if (Card::serial_seconds(serial_operations() + rows) > longest_seconds) {
      throw DeviceError(fmt::format(
          "the model has {:.1e} operations that GPU threads cannot share, which is too long for "
          "one launch",
          serial_operations() + rows));
    }
  }

  GpuKernel kernel_for(Need need) const {
    if (need == Need::gradient) return GpuKernel::gradient;
    return need == Need::collapsed && program_.has(GpuKernel::collapsed) ? GpuKernel::collapsed
                                                                         : GpuKernel::value;
  }

  KernelHandle kernel(GpuKernel which) {
    KernelHandle& handle = kernels_[which];
    if (handle != nullptr) return handle;
    const ModelCompiler& compiler = program_.compiler();
    const KernelSource source = program_.source(which);
    const double before = compiler.seconds();
    const std::string code = gpu_.name() == "simulated"
                                 ? compiler.for_simulated_gpu(source)
                                 : compiler.for_card(source, gpu_.card().architecture()).code;
    compile_seconds_ += compiler.seconds() - before;
    return handle = gpu_.load(code, "tercet_kernel");
  }

  Gpu& gpu_;
  GpuProgram program_;
  const Declaration& declared_;
  LargeProducts products_;
  Buffer<double> table_{gpu_};
  Buffer<Prior> priors_{gpu_};
  ProgramData data_ = {};
  ProgramCall prepared_ = {};
  std::map<GpuKernel, KernelHandle> kernels_;
  double compile_seconds_ = 0;
};

}  // namespace

std::unique_ptr<GpuModel> make_header_gpu_model(Gpu& gpu, GpuProgram program) {
  return std::make_unique<HeaderGpuModel>(gpu, std::move(program));
}

}  // namespace tercet
