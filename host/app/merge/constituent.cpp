#include "host/app/merge/constituent.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/base/refuse.hpp"
#include "host/models/header/source_hash.hpp"

namespace tercet {
namespace {

double figure(const Json& object, const char* key) {
  const Json& value = object.at(key);
  return value.is_null() ? not_applicable : value.get<double>();
}

std::vector<double> figures(const Json& object, std::size_t count) {
  std::vector<double> values;
  for (const Json& value : object)
    values.push_back(value.is_null() ? not_applicable : value.get<double>());
  values.resize(count, not_applicable);
  return values;
}

int chains_per_group_of(const FinishedRun& run) {
  const Json& sampler = run.summary.at("sampler");
  // An early summary does not say, and then all walkers count as one ensemble.
  const int by_sampler = sampler == "ensemble" ? run.draws().chains : sampler == "nuts" ? 1 : 0;
  return run.summary.value("chains_per_group", by_sampler);
}

Constituent read_part(const FinishedRun& run) {
  const Json& summary = run.summary;
  const Json& sampler = summary.at("sampler");
  Constituent part = {
      &run, {}, chains_per_group_of(run), sampler == "grid" || sampler == "direct", {}, {}, {}};
  for (const Json& source : summary.value("merged", Json::array({{{"seed", summary.at("seed")}}})))
    part.seeds.push_back(source.at("seed"));
  if (const double log_z = figure(summary, "log_z"); std::isfinite(log_z))
    part.log_z = {log_z, std::fmax(figure(summary, "log_z_err"), 0)};

  part.thinning = summary.at("diagnostics").value("thinning", 1.0);

  const std::vector<std::string>& names = run.draws().names;
  const Json& parameters = summary.at("parameters");
  if (parameters.size() != names.size() || part.seeds.empty() || part.chains_per_group < 0 ||
      run.draws().chains % std::max(part.chains_per_group, 1) != 0) {
    refuse("the summary of {} does not belong to its draws. Restore both.", run.name);
  }
  for (const Json& m : parameters) {
    part.marginals.push_back({figure(m, "mean"), figure(m, "sd"), figure(m, "mcse"),
                              figure(m, "mcse_sd"), figure(m, "q05"), figure(m, "q50"),
                              figure(m, "q95"), figure(m, "ess_bulk"), figure(m, "ess_tail"),
                              figure(m, "rhat")});
  }
  for (const Json& mode : summary.at("modes")) {
    part.modes.push_back({0, figure(mode, "weight"), figure(mode, "weight_err"),
                          figures(mode.at("center"), names.size()),
                          figures(mode.at("center_err"), names.size()),
                          figures(mode.at("sd"), names.size())});
  }
  return part;
}

// An early summary lacks some of the keys.
bool differ(const FinishedRun& one, const FinishedRun& other, const char* path) {
  const Json::json_pointer key(path);
  return one.summary.contains(key) && other.summary.contains(key) &&
         one.summary.at(key) != other.summary.at(key);
}

void require_same_posterior(const FinishedRun& one, const FinishedRun& other) {
  const auto any_differs = [&](std::initializer_list<const char*> paths) {
    return std::ranges::any_of(paths, [&](const char* path) { return differ(one, other, path); });
  };
  // A header is known by its contents, whatever path it was given by.
  const Json hash = one.summary.value("model_hash", Json());
  const Json other_hash = other.summary.value("model_hash", Json());
  const bool is_same_model = hash.is_string() && other_hash.is_string()
                                 ? SourceHash::agree(hash, other_hash)
                                 : !any_differs({"/model"});
  const char* what = !is_same_model || any_differs({"/settings/compile_flags"})       ? "models"
                     : any_differs({"/data/hash", "/data/inputs_hash", "/constants"}) ? "data"
                     : any_differs({"/priors"})                                       ? "priors"
                     : one.draws().names != other.draws().names                       ? "parameters"
                                                                                      : nullptr;
  if (what != nullptr) {
    refuse("{} and {} have different {}. Merge only runs that differ in their seed and settings.",
           one.name, other.name, what);
  }
}

}  // namespace

std::size_t Constituent::model_hash_size() const {
  const Json hash = run->summary.value("model_hash", Json());
  return hash.is_string() ? hash.get<std::string>().size() : 0;
}

std::vector<Constituent> parts_of(std::span<const FinishedRun> runs) {
  std::vector<Constituent> parts;
  std::map<u64, const FinishedRun*> by_seed;
  for (const FinishedRun& run : runs) {
    try {
      parts.push_back(read_part(run));
      require_same_posterior(runs.front(), run);
    } catch (const Json::exception& error) {
      refuse("the summary of {} is not whole: {}. Run it again.", run.name, error.what());
    }
    for (const u64 seed : parts.back().seeds) {
      if (const auto [other, is_new] = by_seed.emplace(seed, &run); !is_new) {
        refuse("{} and {} both have the seed {}, so they are not independent. Leave one out.",
               other->second->name, run.name, seed);
      }
    }
  }
  // Two runs may each agree with an early one, and yet differ.
  const auto fullest = std::ranges::max_element(parts, {}, &Constituent::model_hash_size);
  for (const FinishedRun& run : runs) require_same_posterior(*fullest->run, run);
  std::ranges::sort(parts, {}, &Constituent::seeds);
  return parts;
}

}  // namespace tercet
