#include "host/models/graph/graph_gpu_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "host/base/hash.hpp"
#include "host/base/stopwatch.hpp"
#include "host/models/graph/gpu_source.hpp"
#include "host/models/header/compiler.hpp"
#include "host/models/header/embedded_headers.hpp"
#include "kernels/graph/loop_call.hpp"

namespace tercet::graph {
namespace {

constexpr std::size_t most_instructions = 20'000;

// Only the simulated device needs the system's compiler.
std::string code_for(Gpu& gpu, const std::string& source) {
  if (gpu.name() == "simulated") {
    return ModelCompiler(cache_text("graph.hpp", "#pragma once\n"), "")
        .for_simulated_gpu({source, false});
  }
  const int architecture = gpu.card().architecture();
  const std::string name = fmt::format(
      "graph-{}-nvrtc{}-sm{}", to_hex(hash_text(source, hash_text(embedded_headers_hash()))),
      nvrtc_version(), architecture);
  if (const auto entry = find_cached(name)) return entry->content;
  GpuCode compiled = compile_for_gpu(source, {"-I" + library_headers().string()}, architecture);
  if (compiled.code.empty())
    throw DeviceError("the traced model does not compile for the GPU: " + compiled.log);
  add_cached(name, {compiled.code, compiled.log});
  return std::move(compiled.code);
}

class GraphGpuModel final : public GpuModel {
 public:
  GraphGpuModel(Gpu& gpu, Program program, double operations)
      : gpu_(gpu), program_(std::move(program)), operations_(operations) {
    constants_.assign(program_.constants);
    indices_.assign(program_.indices);
  }

  double operations() const override { return operations_; }
  i64 bytes_per_point() const override { return 2 * i64{sizeof(double)} * program_.gradient.slots; }
  double compile_seconds() const override { return compile_seconds_; }

  void prepare(Need need, const ModelCall& call) override {
    std::optional<Compiled>& own = compiled_[need == Need::gradient];
    if (!own) own = compile(pass_for(need));
    i64 partials = 0;
    for (const GpuLoop& loop : own->loops)
      partials = std::max<i64>(partials, std::ssize(loop.targets) * shards_for(loop, call));
    slots_.reset(i64{pass_for(need).slots} * call.points);
    slots_.clear();
    partials_.reset(partials * call.points);
  }

  void evaluate(Need need, const ModelCall& call) override {
    const Compiled& own = *compiled_[need == Need::gradient];
    const i64 points = call.points;
    gpu_.enqueue(program_.sums_end * points, BeginSlots{call, slots_.data(), 0});
    if (need == Need::gradient)
      gpu_.enqueue(program_.adjoints * points, BeginSlots{call, slots_.data(), program_.adjoints});
    const int* targets = own.targets.data();
    for (int k = 0; const Loop& loop : pass_for(need).loops) {
      const GpuLoop& plan = own.loops[k];
      LoopCall run = {k++,
                      call.points,
                      shards_for(plan, call),
                      static_cast<int>(plan.targets.size()),
                      call.pending,
                      constants_.data(),
                      indices_.data(),
                      slots_.data(),
                      partials_.data()};
      is_large_product(loop) ? multiply(loop, points)
                             : gpu_.start(own.kernel, data_of(run), points * run.shards);
      if (run.targets > 0)
        gpu_.enqueue(points * run.targets, AddPartials{run, targets}, run.shards / 8);
      targets += run.targets;
    }
    gpu_.enqueue(points * (1 + call.extras),
                 EndSlots{call, slots_.data(), program_.first_output, program_.adjoints});
  }

 private:
  struct Compiled {
    KernelHandle kernel;
    std::vector<GpuLoop> loops;
    Buffer<int> targets;  // Of all loops in turn.
  };

  const Pass& pass_for(Need need) const {
    return need == Need::gradient ? program_.gradient : program_.value;
  }

  int shards_for(const GpuLoop& loop, const ModelCall& call) const {
    return std::clamp(4 * gpu_.card().threads_to_fill() / call.points, 1, loop.most_shards);
  }

  Compiled compile(const Pass& pass) {
    const Stopwatch clock;
    GpuSource source = gpu_source(program_, pass);
    std::vector<int> targets;
    for (const GpuLoop& loop : source.loops)
      targets.insert(targets.end(), loop.targets.begin(), loop.targets.end());
    Compiled compiled = {gpu_.load(code_for(gpu_, source.text), "tercet_kernel"),
                         std::move(source.loops), Buffer<int>(gpu_, targets)};
    compile_seconds_ += clock.seconds();
    return compiled;
  }

  // BLAS reads a matrix that is stored by rows as its transpose.
  void multiply(const Loop& loop, i64 points) {
    const Instruction& only = loop.body[0];
    const auto slots_at = [&](const Operand& at) { return slots_.data() + at.offset * points; };
    const auto matrix = [&](const Operand& at, bool transposed) {
      return Multiplicand{constants_.data() + at.offset, only.length, transposed};
    };
    if (only.op == Op::product_row) {
      gpu_.multiply({points,
                     loop.rows,
                     only.length,
                     {slots_at(only.in[1]), points},
                     matrix(only.in[0], false)},
                    slots_at(only.out));
    } else {
      gpu_.multiply({points,
                     only.length,
                     loop.rows,
                     {slots_at(only.in[0]), points},
                     matrix(only.in[1], true)},
                    partials_.data());
    }
  }

  Gpu& gpu_;
  Program program_;
  double operations_;
  Buffer<double> constants_{gpu_};
  Buffer<int> indices_{gpu_};
  Buffer<double> slots_{gpu_};
  Buffer<double> partials_{gpu_};
  std::optional<Compiled> compiled_[2];  // For the value, and with the gradient.
  double compile_seconds_ = 0;
};

}  // namespace

bool fits_a_gpu(const Program& program) {
  std::size_t count = 0;
  for (const Loop& loop : program.gradient.loops) count += loop.body.size();
  return count <= most_instructions;
}

std::unique_ptr<GpuModel> make_gpu_model(Gpu& gpu, Program program, double operations) {
  if (!fits_a_gpu(program)) {
    throw DeviceError(fmt::format("the traced model has over {} steps that are not loops over rows",
                                  most_instructions));
  }
  return std::make_unique<GraphGpuModel>(gpu, std::move(program), operations);
}

}  // namespace tercet::graph
