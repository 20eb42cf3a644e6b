#pragma once

#include <filesystem>

namespace tercet {

// Makes the folder if need be, and keeps every other writer out of it. The system lifts the lock
// when the process ends, however it ends.
class FolderLock {
 public:
  // Throws InputError if the folder is in use, or cannot be written to.
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace tercet
