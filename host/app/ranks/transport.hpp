// All that Tercet needs from MPI. The module in mpi/ provides it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tercet {

inline constexpr int any_rank = -1;

struct Message {
  int sender;
  std::string bytes;
};

// For one thread only. Messages between two ranks keep their order.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  // A long message waits for its receiver.
  virtual void send(int to, std::string_view bytes) = 0;
  virtual std::optional<Message> try_receive(int from) = 0;
  // Waits for all ranks.
  virtual void finish() = 0;
  // Ends all ranks.
  virtual void abort(int status) = 0;
};

}  // namespace tercet
