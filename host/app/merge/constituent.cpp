#include "host/app/merge/constituent.hpp"

#include <algorithm>
#include <map>

#include "host/base/refuse.hpp"
#include "host/io/results/ordered_json.hpp"
#include "host/models/header/source_hash.hpp"

namespace tercet {
namespace {

Json compile_flags_of(const RunRecord& run) {
  return run.settings && run.settings->contains("compile_flags") ? run.settings->at("compile_flags")
                                                                 : Json("");
}

void require_same_posterior(const RunRecord& one, const RunRecord& other) {
  const auto require = [&](bool is_same, std::string_view what) {
    if (is_same) return;
    refuse("{} and {} have different {}. Merge only runs that differ in their seed and settings.",
           one.folder, other.folder, what);
  };
  // A header is known by its contents, whatever path it was given by.
  const bool are_headers = !one.model_hash.empty() && !other.model_hash.empty();
  require(
      are_headers ? SourceHash::agree(one.model_hash, other.model_hash) : one.model == other.model,
      "models");
  require(compile_flags_of(one) == compile_flags_of(other), "models");
  // The first summaries of format 1 have an empty hash of the inputs, which agrees with any.
  require(one.data.hash == other.data.hash && one.constants == other.constants &&
              SourceHash::agree(one.data.inputs_hash, other.data.inputs_hash),
          "data");
  require(one.priors == other.priors, "priors");
  require(one.names == other.names, one.parameter_names() == other.parameter_names()
                                        ? "derived quantities or blobs"
                                        : "parameters");
}

}  // namespace

std::vector<RunRecord::Source> Constituent::sources() const {
  if (!merged.empty()) return merged;
  return {{seed, sampler, method, device, verdict.name, log_z, diagnostics}};
}

const Constituent& with_fullest_model_hash(std::span<const Constituent> parts) {
  return *std::ranges::max_element(parts, {}, [](auto& part) { return part.model_hash.size(); });
}

std::vector<Constituent> parts_of(std::vector<RunRecord> runs) {
  std::vector<Constituent> parts;
  std::map<u64, std::string> by_seed;
  for (RunRecord& run : runs) {
    const Constituent& part = parts.emplace_back(Constituent{std::move(run)});
    if (part.chains_per_group < 0 || part.draws().chains % std::max(part.chains_per_group, 1) != 0)
      refuse("the summary of {} does not belong to its draws. Restore both.", part.folder);
    require_same_posterior(parts.front(), part);
    for (const RunRecord::Source& source : part.sources()) {
      if (const auto [other, is_new] = by_seed.emplace(source.seed, part.folder); !is_new) {
        refuse("{} and {} both have the seed {}, so they are not independent. Leave one out.",
               other->second, part.folder, source.seed);
      }
    }
  }
  // Two runs may each agree with one of release 0.1.0, and yet differ.
  const Constituent& fullest = with_fullest_model_hash(parts);
  for (const Constituent& part : parts) require_same_posterior(fullest, part);
  std::ranges::sort(parts, {}, [](const Constituent& part) { return part.sources()[0].seed; });
  return parts;
}

}  // namespace tercet
