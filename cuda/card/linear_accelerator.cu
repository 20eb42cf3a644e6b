#include <cublas_v2.h>
#include <dlfcn.h>
#include <thrust/device_vector.h>

#include <algorithm>
#include <mutex>

#include "cuda/card/driver.hpp"
#include "cuda/cuda_linear.hpp"
#include "problems/input_error.hpp"

namespace tercet::linear {
namespace {

using card::check;
using DeviceVector = thrust::device_vector<double>;

// It is loaded on first use, so that the program starts without the toolkit.
template <class Function>
Function* cublas_function(const char* name) {
  static void* const library = dlopen(TERCET_CUBLAS_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw InputError("--device cuda: cannot load " TERCET_CUBLAS_LIBRARY
                     ". Install the CUDA toolkit, or use --device cpu.");
  return reinterpret_cast<Function*>(function);
}

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error("cuBLAS failed with status " + std::to_string(status) +
                             ". Use --device cpu.");
}

#define TERCET_CUBLAS(name, ...) check_cublas(cublas_function<decltype(name)>(#name)(__VA_ARGS__))

double* sized(DeviceVector& vector, i64 size) {
  if (static_cast<i64>(vector.size()) < size) vector.resize(size);
  return vector.data().get();
}

double* upload(ConstBlock from, DeviceVector& to) {
  double* packed = sized(to, from.rows * from.columns);
  check(cudaMemcpy2D(packed, from.rows * sizeof(double), from.values, from.stride * sizeof(double),
                     from.rows * sizeof(double), from.columns, cudaMemcpyHostToDevice),
        "copying a matrix");
  return packed;
}

void download(const double* packed, Block to) {
  check(cudaMemcpy2D(to.values, to.stride * sizeof(double), packed, to.rows * sizeof(double),
                     to.rows * sizeof(double), to.columns, cudaMemcpyDeviceToHost),
        "copying a matrix");
}

class CudaProducts final : public Products {
 public:
  explicit CudaProducts(ConstBlock x)
      : rows_(static_cast<int>(x.rows)), columns_(static_cast<int>(x.columns)) {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for free memory");
    if (1.2 * sizeof(double) * x.rows * x.columns > static_cast<double>(free))
      throw InputError(
          "--device cuda: the predictors do not fit in the GPU's memory. Use --device cpu.");
    upload(x, x_);
    TERCET_CUBLAS(cublasCreate_v2, &handle_);
  }

  ~CudaProducts() override {
    cublas_function<decltype(cublasDestroy_v2)>("cublasDestroy_v2")(handle_);
  }

  void times(ConstBlock b, Block product) const override { multiply(CUBLAS_OP_N, b, product); }
  void transposed_times(ConstBlock b, Block product) const override {
    multiply(CUBLAS_OP_T, b, product);
  }

  void gram(std::span<const double> roots, Block lower) const override {
    const std::lock_guard lock(mutex_);
    const int depth = std::clamp(columns_ / 8, 1, 8192);
    const double* weights = upload({roots.data(), columns_, 1, columns_}, input_);
    double* scaled = sized(work_, i64{rows_} * depth);
    double* sum = sized(output_, i64{rows_} * rows_);
    check(cudaMemset(sum, 0, sizeof(double) * rows_ * rows_), "clearing a matrix");
    const double one = 1;
    for (int first = 0; first < columns_; first += depth) {
      const int count = std::min(depth, columns_ - first);
      TERCET_CUBLAS(cublasDdgmm, handle_, CUBLAS_SIDE_RIGHT, rows_, count,
                    x_.data().get() + i64{first} * rows_, rows_, weights + first, 1, scaled, rows_);
      TERCET_CUBLAS(cublasDsyrk_v2, handle_, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, rows_, count,
                    &one, scaled, rows_, &one, sum, rows_);
    }
    download(sum, lower);
  }

 private:
  void multiply(cublasOperation_t operation, ConstBlock b, Block product) const {
    const std::lock_guard lock(mutex_);
    const auto height = static_cast<int>(product.rows);
    const auto depth = static_cast<int>(b.rows);
    const double one = 1;
    const double zero = 0;
    double* result = sized(output_, product.rows * product.columns);
    TERCET_CUBLAS(cublasDgemm_v2, handle_, operation, CUBLAS_OP_N, height,
                  static_cast<int>(b.columns), depth, &one, x_.data().get(), rows_,
                  upload(b, input_), depth, &zero, result, height);
    download(result, product);
  }

  int rows_;
  int columns_;
  DeviceVector x_;
  cublasHandle_t handle_ = nullptr;
  mutable std::mutex mutex_;
  mutable DeviceVector input_;
  mutable DeviceVector work_;
  mutable DeviceVector output_;
};

constexpr int chains_per_block = 32;

// A thread for each chain. Memory is [item][chain], and draws are [draw][item][chain] or null.
__global__ void advance_chains(const __grid_constant__ TallJob job, double* memory, int chains,
                               u32 first, int count, double* draws) {
  const auto chain = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (chain >= chains) return;
  const Strided<double> own = {memory + chain, chains};
  for (int draw = 0; draw < count; ++draw) {
    job.advance(own, chain, first + draw);
    for (int i = 0; draws != nullptr && i < job.draw_size(); ++i)
      draws[(i64{draw} * job.draw_size() + i) * chains + chain] = own[i];
  }
}

class CudaAccelerator final : public Accelerator {
 public:
  std::unique_ptr<Products> products(ConstBlock x) const override {
    return std::make_unique<CudaProducts>(x);
  }

  void advance(const TallJob& host_job, Block states, u32 first, int draws,
               const DrawListener& listener) const override {
    std::vector<DeviceVector> arrays;
    arrays.reserve(8);
    const auto move = [&](const double*& values, i64 count) {
      values = arrays.emplace_back(values, values + count).data().get();
    };
    TallJob job = host_job;
    for (Columns* columns : {&job.x, &job.directions, &job.images}) {
      move(columns->values, i64{columns->rows} * job.size);
      move(columns->squared_norms, job.size);
    }
    move(job.y, job.size);
    move(job.means, job.size);

    const auto chains = static_cast<int>(states.rows);
    DeviceVector memory(i64{chains} * job.memory_size());
    upload(states, memory);
    const i64 per_draw = i64{chains} * job.draw_size();
    const int per_launch =
        listener ? static_cast<int>(std::clamp<i64>((1 << 24) / per_draw, 1, draws)) : draws;
    DeviceVector made(listener ? per_launch * per_draw : 0);
    std::vector<double> fetched(made.size());
    for (int done = 0; done < draws; done += per_launch) {
      const int count = std::min(per_launch, draws - done);
      advance_chains<<<(chains + chains_per_block - 1) / chains_per_block, chains_per_block>>>(
          job, memory.data().get(), chains, first + done, count,
          listener ? made.data().get() : nullptr);
      check(cudaGetLastError(), "launching a kernel");
      check(cudaDeviceSynchronize(), "running a kernel");
      thrust::copy(made.begin(), made.end(), fetched.data());
      for (int chain = 0; listener && chain < chains; ++chain) {
        for (int draw = 0; draw < count; ++draw)
          listener(chain, done + draw, &fetched[draw * per_draw + chain], chains);
      }
    }
    download(memory.data().get(), states);
  }

  int full_width() const override { return 16384; }
};

}  // namespace

std::unique_ptr<Accelerator> cuda_accelerator() { return std::make_unique<CudaAccelerator>(); }

}  // namespace tercet::linear
