// This process's place among those that mpirun or srun started.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/app/ranks/transport.hpp"
#include "host/base/interrupt.hpp"

namespace tercet {

// Rank 0 prints and saves. Only the thread that made it may use it.
class Ranks {
 public:
  // One process, on its own.
  Ranks() = default;

  // Joins the other ranks if a launcher started several, and gives each its own GPU. All must have
  // been given the same `words`. Throws InputError, also if this build has no MPI.
  static Ranks join(std::span<const std::string> words);

  int rank() const { return transport_ != nullptr ? transport_->rank() : 0; }
  int size() const { return transport_ != nullptr ? transport_->size() : 1; }
  bool is_first() const { return rank() == 0; }
  // This rank's share of the cores that it may use.
  int cores() const;

  void send(int to, std::string_view bytes) const { transport_->send(to, bytes); }
  std::optional<Message> try_receive(int from) const;
  // Sleeps while it waits, since a blocking receive in MPI would keep a core busy.
  std::string receive(int from, Interrupt interrupt = {}) const;
  // The first rank's bytes, on every rank.
  std::string broadcast(std::string bytes) const;

 private:
  std::vector<std::string> all_gather(const std::string& own) const;

  Transport* transport_ = nullptr;
  int sharing_cores_ = 1;
};

// The end of a process, whether or not it has joined any ranks. After a failure the others may be
// waiting for this one, so it ends them too; `message` is printed once if all fail alike.
void leave_ranks();
void fail_ranks(int status, std::string_view message);

}  // namespace tercet
