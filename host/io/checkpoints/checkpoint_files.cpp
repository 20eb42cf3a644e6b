#include "host/io/checkpoints/checkpoint_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "host/base/durable_file.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t checkpoints_kept = 2;

}  // namespace

CheckpointFiles::CheckpointFiles(const fs::path& run_folder)
    : folder_(run_folder / "checkpoints") {}

fs::path CheckpointFiles::path_of(Name name) const {
  return folder_ / fmt::format("{}-{:06}.bin", name.run, name.number);
}

std::vector<CheckpointFiles::Name> CheckpointFiles::list() const {
  std::vector<Name> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, absent)) {
    Name name = {0, 0};
    std::sscanf(entry.path().filename().c_str(), "%9llu-%18llu", &name.run, &name.number);
    if (name.run > 0 && path_of(name) == entry.path()) names.push_back(name);
  }
  std::ranges::sort(names, std::greater());
  return names;
}

Checkpoint CheckpointFiles::read(const Notice& notice) {
  const std::vector<Name> names = list();
  if (names.empty()) {
    refuse(
        "{} holds no checkpoint, so there is nothing to continue. Check the folder's "
        "name, or start a new run.",
        folder_.parent_path().string());
  }
  last_ = names.front();
  std::optional<Checkpoint> latest;
  std::string damage;
  for (const Name name : names) {
    if (name.run != last_.run) break;
    try {
      const std::string bytes = read_file(path_of(name));
      if (bytes.empty()) throw DamagedCheckpoint("it is empty, or cannot be read");
      Checkpoint checkpoint = decode_checkpoint(bytes);
      if (!latest) latest = std::move(checkpoint);
      whole_.push_back(name);
    } catch (const DamagedCheckpoint& error) {
      if (!latest)
        damage += fmt::format("{} is damaged: {}. ", path_of(name).string(), error.what());
    }
  }
  if (!latest) throw InputError(damage + "Restore a copy, or start again with --overwrite.");
  if (notice && !damage.empty())
    notice(fmt::format("{}Resuming from {}.", damage, path_of(whole_.front()).string()));
  return std::move(*latest);
}

void CheckpointFiles::write(const Record& origin, const Record& stages) {
  if (last_.run == 0) {
    const std::vector<Name> names = list();
    last_.run = names.empty() ? 1 : names.front().run + 1;
    if (fs::create_directory(folder_)) sync_folder(folder_.parent_path());
  }
  const Name name = {last_.run, last_.number + 1};
  replace_file(path_of(name), [&](DurableFile& file) {
    encode_checkpoint(origin, stages, [&](std::string_view bytes) { file.write(bytes); });
  });
  whole_.insert(whole_.begin(), last_ = name);
  for (; whole_.size() > checkpoints_kept; whole_.pop_back()) fs::remove(path_of(whole_.back()));
}

void CheckpointFiles::remove_own() const {
  for (const Name name : whole_) fs::remove(path_of(name));
}

void CheckpointFiles::remove_others() const {
  for (const Name name : list()) {
    if (name.run != last_.run) fs::remove(path_of(name));
  }
}

}  // namespace tercet
