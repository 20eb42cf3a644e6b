#include "host/io/results/manifest.hpp"

#include <fmt/core.h>

#include <random>

#include "host/app/run/summary.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/text_file.hpp"

namespace tercet {
namespace {

constexpr int manifest_format = 1;

}  // namespace

std::string manifest_text(const RunRequest& request, u64 seed, int parts, double surplus) {
  const std::filesystem::path here = std::filesystem::current_path();
  return to_text(
      {{"format", manifest_format},
       {"version", TERCET_VERSION},
       {"words", request.words},
       {"working_folder", here.string()},
       {"working_folder_from_out", std::filesystem::relative(here, request.out).string()},
       {"seed", seed},
       {"ranks", parts},
       {"surplus", surplus}});
}

Manifest read_manifest(const std::filesystem::path& file) {
  try {
    const nlohmann::json stored = nlohmann::json::parse(table::read_text_file(file));
    if (const int format = stored.at("format"); format != manifest_format) {
      refuse("{} has format {}, and this version reads format {}. Use a newer Tercet.",
             file.string(), format, manifest_format);
    }
    Manifest manifest;
    manifest.origin.words = stored.at("words");
    manifest.origin.working_folder = stored.at("working_folder");
    manifest.origin.working_folder_from_out = stored.at("working_folder_from_out");
    manifest.origin.seed = stored.at("seed");
    manifest.parts = std::clamp(stored.at("ranks").get<int>(), 1, 1 << 20);
    manifest.surplus = std::max(stored.value("surplus", 1.0), 1.0);
    return manifest;
  } catch (const Json::exception& error) {
    refuse("{} is damaged: {}. Restore it, or start again with --overwrite.", file.string(),
           error.what());
  }
}

u64 seed_for(const RunRequest& request, const std::optional<Manifest>& resumed) {
  if (!resumed) return request.seed ? *request.seed : std::random_device()();
  const u64 seed = resumed->origin.seed;
  if (request.seed.value_or(seed) != seed) {
    refuse("cannot resume {}: it began with --seed {}. Use that, or start again with --overwrite.",
           request.out, seed);
  }
  return seed;
}

}  // namespace tercet
