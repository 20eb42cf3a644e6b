// The calls to CUDA that the simulated device cannot test.
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "cuda/card/blas.hpp"
#include "cuda/card/driver.hpp"
#include "cuda/gpu.hpp"

namespace tercet::card {
namespace {

// Closing cuBLAS waits for the whole card, which would spoil a graph that another thread records.
std::shared_mutex recordings;

class CardGpu final : public Gpu {
 public:
  explicit CardGpu(Card card) : card_(std::move(card)) {
    check(cudaSetDevice(card_.index), "starting");
    cudaStream_t stream = nullptr;
    // It waits for no other stream, so that runs in other threads share the card.
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "starting");
    stream_.reset(stream);
  }

  ~CardGpu() override {
    cudaStreamSynchronize(stream_.get());
    if (blas_) {
      const std::unique_lock no_recordings(recordings);
      blas_.reset();
    }
    release_spares();
  }

  std::string_view name() const override { return "cuda"; }
  const Card& card() const override { return card_; }

  std::size_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for free memory");
    return free;
  }

  void attach_thread() override { check(cudaSetDevice(card_.index), "choosing the card"); }
  DlDevice dl_device() const override { return {DlDevice::cuda, card_.index}; }

  void clear(void* memory, std::size_t bytes) override {
    check(cudaMemsetAsync(memory, 0, bytes, stream_.get()), "clearing memory");
  }

  void sort(const double* values, i64 count, double* sorted, u32* origins) override {
    if (count == 0) return;
    Buffer<char> work_space(*this);
    const auto work = [&](std::size_t bytes) {
      work_space.reset(static_cast<i64>(bytes));
      return work_space.data();
    };
    card::sort(values, count, sorted, origins, work, stream_.get());
  }

  KernelHandle load(const std::string& code, const char* name) override {
    // The code is kept, since CUDA may read it only when a kernel first runs.
    auto& [kept, library] = *libraries_.try_emplace(code).first;
    if (!library) {
      cudaLibrary_t loaded = nullptr;
      check(cudaLibraryLoadData(&loaded, kept.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
            "loading the model");
      library.reset(loaded);
    }
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryGetKernel(&kernel, library.get(), name), "loading the model");
    return kernel;
  }

 private:
  const KernelTable& kernels() const override { return card_kernels(); }

  void* obtain(std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, "allocating memory");
    return memory;
  }

  void surrender(void* memory, std::size_t /*bytes*/) override {
    cudaStreamSynchronize(stream_.get());  // Queued work may still use it.
    cudaFree(memory);
  }

  void transfer(Direction direction, const Transfer& asked) override {
    // CUDA may read an upload's source after it returns. So a small one is kept until the next
    // wait, and a large one is waited for.
    constexpr std::size_t most_staged_bytes = 1 << 20;
    Transfer what = asked;
    const bool is_staged = direction == Direction::upload && what.rows == 1 &&
                           staged_bytes_ + what.bytes <= most_staged_bytes;
    if (is_staged) {
      const auto* source = static_cast<const char*>(what.from);
      what.from = staged_.emplace_back(source, source + what.bytes).data();
      staged_bytes_ += what.bytes;
    }
    const cudaMemcpyKind kind = direction == Direction::upload     ? cudaMemcpyHostToDevice
                                : direction == Direction::download ? cudaMemcpyDeviceToHost
                                                                   : cudaMemcpyDeviceToDevice;
    check(what.rows == 1 ? cudaMemcpyAsync(what.to, what.from, what.bytes, kind, stream_.get())
                         : cudaMemcpy2DAsync(what.to, what.to_pitch, what.from, what.from_pitch,
                                             what.bytes, what.rows, kind, stream_.get()),
          "copying memory");
    if (direction != Direction::within && !is_staged) synchronize();
  }

  void synchronize() override {
    check(cudaStreamSynchronize(stream_.get()), "running a kernel");
    staged_.clear();
    staged_bytes_ = 0;
  }

  void multiply_large(const Product& product, double* result) override {
    if (!blas_) blas_.emplace(*this, stream_.get());
    blas_->multiply(product, result);
  }

  std::size_t local_bytes(KernelHandle kernel) const override {
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
    return attributes.localSizeBytes;
  }

  void queue(KernelHandle kernel, KernelData data, const ThreadLayout& layout, int block) override {
    void* arguments[] = {const_cast<void*>(data.bytes), const_cast<ThreadLayout*>(&layout)};
    const auto blocks =
        static_cast<unsigned>((layout.count * layout.team_size + block - 1) / block);
    check(cudaLaunchKernel(kernel, dim3(blocks), dim3(block), arguments, 0, stream_.get()),
          "launching a kernel");
  }

  std::function<void()> capture(const std::function<void()>& work) override {
    const std::shared_lock recording(recordings);
    // The relaxed mode lets this thread and others allocate meanwhile.
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeRelaxed), "recording a graph");
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    cudaGraph_t recorded = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream_.get(), &recorded);
    const Owned<cudaGraph_t, cudaGraphDestroy> graph(recorded);
    if (failure) std::rethrow_exception(failure);
    check(status, "recording a graph");
    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, recorded, 0), "recording a graph");
    const std::shared_ptr<CUgraphExec_st> runnable(made, cudaGraphExecDestroy);
    return [this, runnable] {
      check(cudaGraphLaunch(runnable.get(), stream_.get()), "launching a graph");
    };
  }

  Card card_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  std::map<std::string, Owned<cudaLibrary_t, cudaLibraryUnload>> libraries_;
  std::optional<Blas> blas_;
  std::vector<std::vector<char>> staged_;
  std::size_t staged_bytes_ = 0;
};

}  // namespace
}  // namespace tercet::card

std::shared_ptr<tercet::Gpu> tercet::open_card() {
  return std::make_shared<card::CardGpu>(own_card());
}
