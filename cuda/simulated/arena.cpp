#include "cuda/simulated/arena.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "host/base/device.hpp"
#include "host/base/large_vector.hpp"

namespace tercet::simulated {
namespace {

constexpr std::size_t addresses = std::size_t{1} << 37;

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

Arena::Arena() {
  void* memory =
      mmap(nullptr, addresses, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw DeviceError("the simulated device cannot reserve its addresses");
  start_ = static_cast<char*>(memory);
  prefer_huge_pages(start_, addresses);  // Fewer pages are quicker to protect.
}

Arena::~Arena() { munmap(start_, addresses); }

char* Arena::take(std::size_t bytes) {
  if (bytes > addresses - used_) return nullptr;
  used_ += bytes;
  return start_ + used_ - bytes;
}

void Arena::discard(void* memory, std::size_t bytes) {
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(memory) % page_size();
  if (bytes <= lead) return;
  madvise(static_cast<char*>(memory) + lead, (bytes - lead) / page_size() * page_size(),
          MADV_DONTNEED);
}

bool Arena::holds(const void* memory, std::size_t bytes) const {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(start_);
  return offset < addresses && offset + bytes <= addresses;
}

Arena::Access::Access(const Arena& arena) : arena_(arena) {
  mprotect(arena.start_, arena.used_, PROT_READ | PROT_WRITE);
}

Arena::Access::~Access() { mprotect(arena_.start_, arena_.used_, PROT_NONE); }

bool is_mapped(std::size_t number) {
  // Linux puts the heap, the libraries and the stacks between these. Lower numbers are common in
  // kernels, as pairs of integers.
  if (number < std::size_t{5} << 44 || number >= std::size_t{8} << 44) return false;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only asked about, never followed.
  return msync(reinterpret_cast<void*>(number - number % page_size()), 1, MS_ASYNC) == 0;
}

}  // namespace tercet::simulated
