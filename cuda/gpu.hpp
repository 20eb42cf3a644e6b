// A GPU, real or simulated. All code above this interface is the same for both.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "cuda/card.hpp"
#include "cuda/kernel_table.hpp"
#include "cuda/thread_layout.hpp"
#include "host/base/device.hpp"

namespace tercet {

struct Traffic {
  u64 launches = 0;  // By the host. A graph counts once.
  u64 synchronizations = 0;
  u64 bytes_to_host = 0;
  u64 bytes_to_device = 0;
};

// Where memory lies, as DLPack numbers it.
struct DlDevice {
  static constexpr int cpu = 1;
  static constexpr int cuda = 2;

  int type = cpu;
  int id = 0;

  bool operator==(const DlDevice&) const = default;
};

// Recorded work, which can be queued again and again at the cost of one launch.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual void replay() = 0;
};

class Gpu : public Device {
 public:
  // CUDA's own limit on a thread's stack.
  static constexpr std::size_t most_local_bytes = 512 << 10;

  virtual const Card& card() const = 0;
  virtual std::size_t free_bytes() const = 0;
  const Traffic& traffic() const { return traffic_; }

  bool is_trusted = false;  // Its kernels have been compared with the CPU's.

  bool is_host() const final { return false; }
  void* allocate(std::size_t bytes) override;
  void release(void* memory, std::size_t bytes) override;
  void copy(Direction direction, const Transfer& what) final;
  void cumulate(const double* values, i64 count, double* sums) final;
  void multiply(const Product& product, double* result) final;
  void share(int count, const std::function<void(int)>& task) final;

  // For a thread other than the one that opened it, or one that another library has run on.
  virtual void attach_thread() {}

  // Until all queued work is done.
  void wait();

  // For other libraries that compute on this GPU.
  virtual DlDevice dl_device() const = 0;
  // Waits, and lets one of them read this GPU's buffers until `use` returns. It queues nothing.
  void lend(const std::function<void()>& use);
  // Copies an array that one of them has finished writing. It is done on return.
  void copy_foreign(const void* from, std::size_t bytes, void* to);

  // As for_each, for a kernel that the host need not compile.
  template <class Kernel>
  void enqueue(i64 count, Kernel kernel, i64 width = 1) {
    start(find(typeid(Kernel)), data_of(kernel), count,
          TeamKernel<Kernel> ? std::max(width, least_width_) : 1);
  }

  // Null if this GPU has no code for the type.
  KernelHandle try_find(const std::type_info& type) const;

  // A kernel that was compiled at run time. For a card `code` is machine code or PTX, and for the
  // simulated device the path of a shared library. The kernel lives as long as the GPU.
  virtual KernelHandle load(const std::string& code, const char* name) = 0;

  // `block` is the number of threads that can meet at a block's barrier, or 0 if none need to.
  void start(KernelHandle kernel, KernelData data, i64 count, i64 width = 1, int block = 0);

  // Records what `work` queues, which must include no upload or download, and does none of it.
  // Memory that it borrows and gives back stays with the graph, which this GPU must outlive.
  std::unique_ptr<Graph> record(const std::function<void()>& work);

  // The kernels that `work` queues do nothing if, when their turn comes, `gate` holds 0.
  void gated(const int* gate, const std::function<void()>& work);

  // Every team that `work` launches has at least eight threads, so that a check can try teams on a
  // small model.
  void with_wide_teams(const std::function<void()>& work);

 protected:
  void launch(const Launch& launch) final;

  // A derived class calls it before it shuts down.
  void release_spares();

  virtual const KernelTable& kernels() const = 0;
  // Null if there is no room.
  virtual void* obtain(std::size_t bytes) = 0;
  virtual void surrender(void* memory, std::size_t bytes) = 0;
  virtual void transfer(Direction direction, const Transfer& transfer) = 0;
  virtual void synchronize() = 0;
  virtual void expose(const std::function<void()>& use) { use(); }
  virtual void multiply_large(const Product& product, double* result) = 0;
  // Of each thread's stack.
  virtual std::size_t local_bytes(KernelHandle kernel) const = 0;
  virtual void queue(KernelHandle kernel, KernelData data, const ThreadLayout& layout,
                     int block) = 0;
  virtual std::function<void()> capture(const std::function<void()>& work) = 0;

 private:
  using Spares = std::multimap<std::size_t, void*>;
  class RecordedGraph;

  KernelHandle find(const std::type_info& type) const;
  void require_stack_room(KernelHandle kernel);
  bool is_recording() const { return graph_spares_ != nullptr; }

  Traffic traffic_;
  const int* gate_ = nullptr;
  i64 least_width_ = 1;
  // Released memory, by size. Asking the driver is slow, and giving back to it waits for the GPU.
  Spares spares_;
  Spares* graph_spares_ = nullptr;  // What is released while a graph is recorded.
  std::set<KernelHandle> checked_kernels_;
  std::size_t stack_bytes_ = 0;
};

// The threads that share one index of a launch of this width. Each takes about four elements.
int team_size_for(i64 width);

// On own_card(), for the calling thread. Each has a stream of its own. Throws DeviceError.
std::shared_ptr<Gpu> open_card();

}  // namespace tercet
