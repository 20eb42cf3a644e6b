// Writing that survives a kill or a power cut. Failures, such as a full disk, throw.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

namespace tercet {

class DurableFile {
 public:
  enum class Mode { replace, append };

  explicit DurableFile(std::filesystem::path path, Mode mode = Mode::replace);

  void write(std::string_view bytes);
  // What has been written then survives a kill.
  void flush();
  // Both return once it is on the disk, and so survives a power cut too.
  void sync();
  void close();

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void require(bool succeeded) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Close> file_;
};

// Puts its list of names on the disk.
void sync_folder(const std::filesystem::path& folder);

// The path holds the whole old file or the whole new one, whatever happens. One writer at a time.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(DurableFile&)>& write);
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace tercet
