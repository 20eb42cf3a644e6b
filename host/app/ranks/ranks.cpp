#include "host/app/ranks/ranks.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <utility>

#include "cuda/card.hpp"
#include "host/base/refuse.hpp"
#include "host/base/thread_pool.hpp"

namespace tercet {
namespace {

constexpr std::string_view to_run_apart =
    "To give each process a job of its own, set TERCET_MPI=off.";

Transport* joined = nullptr;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The variables are set by Open MPI, by MPICH and its kin, and by srun but not sbatch alone.
int processes_launched() {
  if (variable("TERCET_MPI") == "off") return 1;
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* count = std::getenv(name)) return std::atoi(count);
  }
  return 1;
}

Transport* load_mpi(int launched) {
  const auto module =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("tercet-mpi.so");
  // Its symbols are global, since the modules that MPI loads in turn need them.
  void* library = dlopen(module.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = library != nullptr ? dlsym(library, "tercet_mpi_transport") : nullptr;
  if (entry != nullptr) return reinterpret_cast<Transport* (*)()>(entry)();
  refuse(
      "{} processes were started, but {}, so each would do the same job. Build Tercet where MPI is "
      "installed, or start one. {}",
      launched,
      std::filesystem::exists(module) ? fmt::format("MPI does not load ({})", dlerror())
                                      : "this build has no MPI",
      to_run_apart);
}

std::string host_name() {
  std::array<char, 256> name = {};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string allowed_cores() {
  cpu_set_t allowed = {};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return {reinterpret_cast<const char*>(&allowed), sizeof allowed};
}

}  // namespace

Ranks Ranks::join(std::span<const std::string> words) {
  Ranks ranks;
  const int launched = processes_launched();
  if (launched < 2) return ranks;
  ranks.transport_ = joined = load_mpi(launched);
  if (ranks.size() != launched) {
    refuse(
        "{} processes were started, but MPI joins only {}. Use the mpirun of the MPI that Tercet "
        "was built with, or srun --mpi=pmix. {}",
        launched, ranks.size(), to_run_apart);
  }
  const std::string command = fmt::format("{}", fmt::join(words, "\n"));
  if (ranks.broadcast(command) != command)
    refuse("the ranks were given different options. {}", to_run_apart);

  const std::string host = host_name();
  const auto hosts = ranks.all_gather(host);
  take_turn_at_cards(std::count(hosts.begin(), hosts.begin() + ranks.rank(), host));
  const std::string cores = host + allowed_cores();
  ranks.sharing_cores_ = static_cast<int>(std::ranges::count(ranks.all_gather(cores), cores));
  return ranks;
}

int Ranks::cores() const { return std::max(1, available_threads() / sharing_cores_); }

std::optional<Message> Ranks::try_receive(int from) const {
  return transport_ != nullptr ? transport_->try_receive(from) : std::nullopt;
}

std::string Ranks::receive(int from, Interrupt interrupt) const {
  for (int polls = 0;; ++polls) {
    if (auto message = try_receive(from)) return std::move(message->bytes);
    interrupt.check();
    std::this_thread::sleep_for(std::chrono::microseconds(std::min(10 * polls, 1000)));
  }
}

std::string Ranks::broadcast(std::string bytes) const {
  if (!is_first()) return receive(0);
  for (int other = 1; other < size(); ++other) send(other, bytes);
  return bytes;
}

// Each text travels behind its length.
std::vector<std::string> Ranks::all_gather(const std::string& own) const {
  std::string all = fmt::format("{} {}", own.size(), own);
  if (!is_first()) send(0, all);
  for (int other = 1; is_first() && other < size(); ++other) all += receive(other);
  all = broadcast(std::move(all));
  std::vector<std::string> texts;
  for (std::size_t next = 0; next < all.size(); next += texts.back().size()) {
    const std::size_t length = std::strtoul(&all[next], nullptr, 10);
    next = all.find(' ', next) + 1;
    texts.push_back(all.substr(next, length));
  }
  return texts;
}

void leave_ranks() {
  if (joined != nullptr) std::exchange(joined, nullptr)->finish();
}

void fail_ranks(int status, std::string_view message) {
  if (joined == nullptr || joined->rank() == 0) {
    fmt::print(stderr, "tercet: {}\n", message);
  } else {
    // If the first rank meets the same fault, it ends this one meanwhile.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    fmt::print(stderr, "tercet, rank {}: {}\n", joined->rank(), message);
  }
  if (joined == nullptr) return;
  std::fflush(stdout);
  joined->abort(status);
}

}  // namespace tercet
