#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "host/app/ranks/transport.hpp"

namespace tercet {
namespace {

// MPI counts bytes in an int, so a message travels in pieces.
constexpr std::size_t piece_bytes = 1 << 30;
enum Tag { last_piece, more_follows };

// MPI's own wait spins, and would take a core from the ranks that still sample.
void wait_for(MPI_Request request) {
  const auto spin_until = std::chrono::steady_clock::now() + std::chrono::microseconds(20);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    if (std::chrono::steady_clock::now() > spin_until)
      std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

// An error in MPI ends the job, by its default handler.
class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void send(int to, std::string_view bytes) override {
    // An empty piece goes first. The receiver then waits in MPI, so the rest flows at once.
    const bool is_long = bytes.size() > short_bytes;
    if (is_long) {
      MPI_Request announced = MPI_REQUEST_NULL;
      MPI_Issend(nullptr, 0, MPI_BYTE, to, more_follows, MPI_COMM_WORLD, &announced);
      wait_for(announced);
    }
    do {
      const std::size_t count = std::min(bytes.size(), piece_bytes);
      MPI_Request sent = MPI_REQUEST_NULL;
      MPI_Isend(bytes.data(), static_cast<int>(count), MPI_BYTE, to,
                count < bytes.size() ? more_follows : last_piece, MPI_COMM_WORLD, &sent);
      is_long ? void(MPI_Wait(&sent, MPI_STATUS_IGNORE)) : wait_for(sent);
      bytes.remove_prefix(count);
    } while (!bytes.empty());
  }

  std::optional<Message> try_receive(int from) override {
    int waiting = 0;
    MPI_Status status;
    MPI_Iprobe(from == any_rank ? MPI_ANY_SOURCE : from, MPI_ANY_TAG, MPI_COMM_WORLD, &waiting,
               &status);
    if (waiting == 0) return std::nullopt;
    Message message = {status.MPI_SOURCE, {}};
    do {
      int count = 0;
      MPI_Probe(message.sender, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &count);
      message.bytes.resize(message.bytes.size() + count);
      MPI_Recv(message.bytes.data() + message.bytes.size() - count, count, MPI_BYTE, message.sender,
               status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } while (status.MPI_TAG == more_follows);
    return message;
  }

  void finish() override {
    MPI_Request all_here = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &all_here);
    wait_for(all_here);
    MPI_Finalize();
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  static constexpr std::size_t short_bytes = 1 << 16;

  int rank_ = 0;
  int size_ = 1;
};

}  // namespace
}  // namespace tercet

extern "C" tercet::Transport* tercet_mpi_transport() {
  static tercet::MpiTransport transport;
  return &transport;
}
