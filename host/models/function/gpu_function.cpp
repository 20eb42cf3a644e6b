#include "host/models/function/gpu_function.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cuda/gpu_backend.hpp"
#include "host/base/evaluations.hpp"
#include "host/models/function/function_backend.hpp"
#include "kernels/stepping/function_call.hpp"

namespace tercet {
namespace {

class GpuFunction final : public GpuModel {
 public:
  GpuFunction(Gpu& gpu, const UserFunction& function, std::span<const Prior> priors,
              double operations, u64& calls)
      : gpu_(gpu),
        function_(function),
        operations_(operations),
        calls_(calls),
        priors_(gpu, priors) {
    std::vector<int> differenced;
    differenced.reserve(priors.size());
    for (const Prior& prior : priors)
      differenced.push_back(prior.is_free() && !function.has_gradient ? differences_++ : -1);
    differenced_.assign(differenced);
  }

  double operations() const override { return operations_; }
  i64 bytes_per_point() const override { return sizeof(double) * (4 + 2 * function_.size()); }
  bool needs_host() const override { return true; }

  void evaluate(Need need, const ModelCall& call) override {
    const i64 valid = list_valid_points(call);
    if (valid == 0) return;
    const bool with_gradient = need == Need::gradient && function_.has_gradient;
    const FunctionRows rows = {call, priors_.data(), listed_.data(), differenced_.data(),
                               need == Need::gradient ? 1 + 2 * differences_ : 1};
    const i64 count = valid * rows.rows_per_point;
    values_.reset(count);
    gradients_.reset(with_gradient ? count * call.size : 0);
    const CallProfile call_profile = function_.call_profile();
    const i64 most = call_profile.wants_few_shapes ? std::bit_floor<u64>(call_profile.batch_size)
                                                   : call_profile.batch_size;
    for (i64 first = 0; first < count; first += most) {
      const i64 piece = std::min(most, count - first);
      // On a GPU spare rows cost less than another call.
      ask(rows, first, piece, call_profile.wants_few_shapes ? std::bit_ceil<u64>(piece) : piece);
    }
    gpu_.enqueue(valid * (1 + call.extras), ReadRows{rows, valid, values_.data(),
                                                     with_gradient ? gradients_.data() : nullptr});
  }

 private:
  i64 list_valid_points(const ModelCall& call) {
    marks_.reset(call.points);
    running_sums_.reset(call.points);
    listed_.reset(call.points);
    gpu_.enqueue(call.points, MarkValidPoints{call, marks_.data()});
    gpu_.cumulate(marks_.data(), call.points, running_sums_.data());
    gpu_.enqueue(call.points, ListValidPoints{marks_.data(), running_sums_.data(), listed_.data()});
    return static_cast<i64>(running_sums_.read(call.points - 1));
  }

  void ask(const FunctionRows& rows, i64 first, i64 count, i64 padded) {
    const int size = rows.call.size;
    const bool with_gradient = gradients_.size() > 0;
    points_.reset(padded * size);
    gpu_.enqueue(points_.size(), WriteRows{rows, first, first + count, points_.data()});
    GpuAnswer answer;
    gpu_.lend([&] {
      answer = function_.evaluate_on_gpu(points_.data(), padded, gpu_.dl_device(), with_gradient);
    });
    calls_ += padded;
    copy_in(answer.values, count, values_.data() + first);
    if (with_gradient) copy_in(answer.gradients, count * size, gradients_.data() + first * size);
  }

  void copy_in(const ForeignArray& array, i64 count, double* to) {
    if (!array.is_single) return gpu_.copy_foreign(array.values, sizeof(double) * count, to);
    floats_.reset(count);
    gpu_.copy_foreign(array.values, sizeof(float) * count, floats_.data());
    gpu_.enqueue(count, WidenFloats{floats_.data(), to});
  }

  Gpu& gpu_;
  const UserFunction& function_;
  double operations_;
  u64& calls_;
  int differences_ = 0;
  Buffer<Prior> priors_;
  Buffer<int> differenced_{gpu_};
  Buffer<double> marks_{gpu_};
  Buffer<double> running_sums_{gpu_};
  Buffer<int> listed_{gpu_};
  Buffer<double> points_{gpu_};
  Buffer<float> floats_{gpu_};
  Buffer<double> values_{gpu_};
  Buffer<double> gradients_{gpu_};
};

// Sums of large terms may cancel, so a difference is measured against the largest value.
bool are_close(std::span<const double> tested, std::span<const double> trusted, double tolerance) {
  double largest = 1;
  for (const double value : trusted)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return std::ranges::equal(tested, trusted, [&](double one, double other) {
    return !std::isfinite(other) || std::abs(one - other) <= tolerance * largest;
  });
}

// A function may be slow, and its differences noisy, so this asks less than require_agreement.
void require_same_answers(const UserFunction& function, const Setup& setup, Backend& on_gpu) {
  const auto on_cpu = make_function_backend(function, setup.priors());
  const Space space = function.has_gradient ? Space::unconstrained : Space::natural;
  constexpr int points = 16;
  try {
    const Evaluations trusted = probe_function(setup.target, *on_cpu, space, points);
    const Evaluations tested = probe_function(setup.target, on_gpu, space, points);
    // A card may multiply float32 matrices with 11 bits.
    const double tolerance = function.is_single_precision() ? 1e-2 : 1e-6;
    if (!are_close(tested.log_like, trusted.log_like, tolerance) ||
        !are_close(tested.extras, trusted.extras, tolerance))
      throw DeviceError("the function gives other answers for points on the GPU than on the host");
  } catch (const ModelFault&) {
    // The run will meet it too, and name the point.
  }
}

}  // namespace

std::unique_ptr<Backend> make_gpu_function_backend(const UserFunction& function, const Setup& setup,
                                                   std::shared_ptr<Gpu> gpu) {
  if (const std::string obstacle = function.gpu_obstacle(); !obstacle.empty())
    throw DeviceError(obstacle);
  const std::vector<Prior> priors = setup.priors();
  auto backend = count_function_calls([&](FunctionTally& tally) {
    auto model =
        std::make_unique<GpuFunction>(*gpu, function, priors, setup.target.operations, tally.calls);
    return make_gpu_backend(std::move(gpu), std::move(model), {priors});
  });
  require_same_answers(function, setup, *backend);
  return backend;
}

}  // namespace tercet
