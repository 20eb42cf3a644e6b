#include "host/io/results/manifest.hpp"

#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/results/ordered_json.hpp"

namespace tercet {

constexpr int manifest_format = 1;

Invocation invocation_of(std::vector<std::string> words, const std::string& out, u64 seed) {
  const std::filesystem::path here = std::filesystem::current_path();
  return {std::move(words), here, std::filesystem::relative(here, out), seed};
}

std::string manifest_text(const Manifest& manifest) {
  return to_text({{"format", manifest_format},
                  {"version", TERCET_VERSION},
                  {"words", manifest.words},
                  {"working_folder", manifest.working_folder},
                  {"working_folder_from_out", manifest.working_folder_from_out},
                  {"seed", manifest.seed},
                  {"ranks", manifest.parts},
                  {"surplus", manifest.surplus}});
}

Manifest read_manifest(const std::filesystem::path& file) {
  try {
    const auto stored = nlohmann::json::parse(read_file(file));
    require_format(file, stored.at("format"), manifest_format);
    return {{stored.at("words"), stored.at("working_folder"), stored.at("working_folder_from_out"),
             stored.at("seed")},
            std::clamp(stored.at("ranks").get<int>(), 1, 1 << 20),
            std::max(stored.value("surplus", 1.0), 1.0)};
  } catch (const Json::exception& error) {
    refuse("{} is damaged: {}. Restore it, or start again with --overwrite.", file.string(),
           error.what());
  }
}

void require_format(const std::string& file, int stored, int known) {
  if (stored == known) return;
  refuse("{} has format {}, and this version reads format {}. Use a newer Tercet.", file, stored,
         known);
}

}  // namespace tercet
