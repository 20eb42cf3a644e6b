#include "host/base/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "host/base/refuse.hpp"

namespace tercet {

// NFS locks only a file that is open for writing. The file stays, since to remove it would let two
// later processes lock one each.
FolderLock::FolderLock(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  descriptor_ = error || access(folder.c_str(), W_OK) != 0
                    ? -1
                    : open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    const std::string cause = error ? error.message() : std::strerror(errno);
    refuse("--out {}: {}. Choose a folder that you can write to.", folder.string(), cause);
  }
  // Any other failure means a file system without locks.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    refuse("another run is writing to {}. Wait for it, or choose another folder.", folder.string());
  }
}

FolderLock::~FolderLock() {
  flock(descriptor_, LOCK_UN);  // A forked child would otherwise keep it.
  close(descriptor_);
}

}  // namespace tercet
