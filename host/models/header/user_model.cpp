#include "host/models/header/user_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cuda/gpu_backend.hpp"
#include "host/base/input_error.hpp"
#include "host/models/header/header_gpu_model.hpp"
#include "host/models/header/sharded_batch.hpp"

namespace tercet {
namespace {

void* plain_cells(const model::Layout& layout) {
  using Plain = model::Replay<model::Number<double, model::Untracked>>;
  thread_local std::vector<double> cells;
  cells.resize(Plain::bytes_for(layout.cells, layout.stores) / sizeof(double) + 1);
  return cells.data();
}

}  // namespace

UserModel::UserModel(const std::string& file, const std::string& flags, ModelData& data)
    : name_(file),
      compiler_(std::make_shared<ModelCompiler>(file, flags)),
      scalar_(compiler_->scalar()),
      declared_(declare_model(scalar_, data, name_)),
      fast_(compiler_->fast(declared_.layout)) {
  finish_layout();
}

UserModel::UserModel(const ScalarProgram& scalar, const FastProgram& fast, ModelData& data)
    : name_("the model"),
      scalar_(scalar),
      declared_(declare_model(scalar_, data, name_)),
      fast_{fast, Fitness::lanes} {
  if (declared_.layout.latents > fast.most_latents) {
    throw InputError(fmt::format(
        "the model has {0} parameters, and was compiled for {1}. Call tercet::sample<Model, {0}>.",
        declared_.layout.latents, fast.most_latents));
  }
  finish_layout();
}

UserModel::UserModel(const UserModel& model, const std::vector<bool>& centered)
    : name_(model.name_),
      compiler_(model.compiler_),
      scalar_(model.scalar_),
      declared_(model.declared_),
      fast_(model.fast_) {
  center_latents(centered, declared_);
  finish_layout();
}

// The shards depend on the data alone, so that a sum is the same at any thread count.
void UserModel::finish_layout() {
  constexpr i64 values_per_shard = 1 << 16;
  constexpr int least_rows_per_shard = 256;
  model::Layout& layout = declared_.layout;
  layout.table = declared_.table.data();
  const i64 shards = std::min<i64>(std::ssize(declared_.table) / values_per_shard,
                                   layout.longest_vector / least_rows_per_shard);
  layout.team_size =
      static_cast<int>(std::bit_floor(static_cast<u64>(std::clamp<i64>(shards, 1, 32))));
}

std::string UserModel::note() const {
  if (fast_.fitness == Fitness::lanes) return {};
  const std::string& obstacle = fast_.obstacle;
  const std::string place = obstacle.substr(0, obstacle.find(": "));
  if (fast_.fitness == Fitness::one_point) {
    return fmt::format(
        "The model runs one point at a time, since {} does not work in SIMD lanes. A branch on a "
        "parameter does, as select(condition, a, b).",
        place);
  }
  const bool calls_std = obstacle.find("std::", obstacle.find('\n')) != obstacle.npos;
  return fmt::format(
      "The model runs one point at a time, with gradients from finite differences, since {} needs "
      "a plain double. {}",
      place,
      calls_std ? "Leave out std:: there, as in exp(x) for std::exp(x)."
                : "Unless it calls an outside library, write Real there, and leave out std::.");
}

std::unique_ptr<BatchFunction> UserModel::batch_function(std::span<const Prior> priors,
                                                         ThreadPool& pool) const {
  return make_sharded_batch(fast_.program, declared_.layout, priors, pool);
}

GpuProgram UserModel::gpu_program(std::span<const Prior> priors) const {
  if (!compiler_) throw DeviceError("only a model in a header of its own runs on a GPU");
  if (fast_.fitness == Fitness::no_derivatives)
    throw DeviceError("the model needs plain doubles, as for an outside library");
  model::Layout whole = declared_.layout;
  whole.team_size = 1;
  std::vector<double> middle;
  middle.reserve(declared_.latents.size());
  for (const Parameter& latent : declared_.latents)
    middle.push_back(quantile_of(latent.prior, 0.5));
  return {*compiler_, declared_, priors, fast_.fitness == Fitness::lanes,
          fast_.program.tape_nodes(whole, middle.data())};
}

std::unique_ptr<Backend> UserModel::gpu_backend(std::shared_ptr<Gpu> gpu,
                                                std::span<const Prior> priors) const {
  auto on_gpu = make_header_gpu_model(*gpu, gpu_program(priors));
  return make_gpu_backend(
      std::move(gpu), std::move(on_gpu),
      {priors, declared_.layout.first_coefficient, declared_.layout.coefficients});
}

void UserModel::record(const double* latents, double* outputs) const {
  fast_.program.outputs(declared_.layout, latents, plain_cells(declared_.layout), outputs);
}

void UserModel::replay(const double* latents, double* outputs,
                       model::Observations* pointwise) const {
  try {
    scalar_.record(declared_.layout, latents, plain_cells(declared_.layout), outputs, pointwise);
  } catch (const model::Mistake& mistake) {
    throw InputError(describe(mistake, name_));
  }
}

}  // namespace tercet
