#include "host/samplers/registry.hpp"

#include <algorithm>

#include "host/base/refuse.hpp"

// One line for each sampler, whose folder defines NAME_sampler(). An option that several take
// implies the first of them.
#define TERCET_SAMPLERS(SAMPLER) \
  SAMPLER(nuts)                  \
  SAMPLER(ensemble)              \
  SAMPLER(nested)                \
  SAMPLER(smc)                   \
  SAMPLER(grid)                  \
  SAMPLER(direct)                \
  SAMPLER(gibbs)                 \
  SAMPLER(hmc)

namespace tercet {

#define TERCET_DECLARE(name) SamplerSpec name##_sampler();
TERCET_SAMPLERS(TERCET_DECLARE)

namespace {

std::vector<SamplerSpec>& registry() {
#define TERCET_ENTRY(name) name##_sampler(),
  static std::vector<SamplerSpec> specs = {TERCET_SAMPLERS(TERCET_ENTRY)};
  return specs;
}

bool takes(const SamplerSpec& spec, const std::string& option) {
  if (option == "classic") return spec.has_classic_preset;
  return std::ranges::count(spec.options, option, &SamplerOption::name) > 0;
}

// The options that fewest samplers take come first, since the first one chooses the sampler.
std::vector<std::string> given_options(const Settings& settings) {
  std::vector<std::string> given;
  if (settings.start) given.emplace_back("start_from");
  for (const SamplerOption& option : sampler_options()) {
    if (option.get && option.get(settings).index() > 0) given.push_back(option.name);
  }
  std::ranges::stable_sort(given, {}, [](const std::string& option) {
    return std::ranges::count_if(registry(),
                                 [&](const SamplerSpec& spec) { return takes(spec, option); });
  });
  if (settings.classic) given.emplace_back("classic");
  return given;
}

}  // namespace

std::span<const SamplerSpec> all_samplers() { return registry(); }

void register_sampler(SamplerSpec spec) { registry().push_back(std::move(spec)); }

const SamplerSpec& spec_of(Sampler sampler) {
  const auto found = std::ranges::find(registry(), sampler, &SamplerSpec::sampler);
  if (found == registry().end()) refuse("there is no sampler '{}'.", sampler.name);
  return *found;
}

std::vector<SamplerOption> sampler_options() {
  std::vector<SamplerOption> options;
  for (const SamplerSpec& spec : registry()) {
    for (const SamplerOption& option : spec.options) {
      if (option.get && std::ranges::count(options, option.name, &SamplerOption::name) == 0)
        options.push_back(option);
    }
  }
  return options;
}

Sampler implied_sampler(const Settings& settings) {
  if (settings.ess && settings.draws)
    refuse("--ess and --draws both set the length of the run. Give one of them.");
  Sampler sampler = settings.sampler;
  for (std::string option : given_options(settings)) {
    const Sampler first = std::ranges::find_if(registry(), [&](const SamplerSpec& spec) {
                            return takes(spec, option);
                          })->sampler;
    if (sampler == Sampler::automatic) sampler = first;
    if (takes(spec_of(sampler), option)) continue;
    std::ranges::replace(option, '_', '-');
    refuse("--{} does not apply to the {} sampler. Leave it out, or use --sampler {}.", option,
           sampler.name, first.name);
  }
  if (sampler == Sampler::automatic) return sampler;
  const SamplerSpec& spec = spec_of(sampler);
  if (settings.log_z_err && !spec.gives_evidence)
    refuse("--log-z-err does not apply to {}, which gives no evidence. Use --sampler auto.",
           sampler.name);
  if (spec.check != nullptr) spec.check(settings);
  return sampler;
}

}  // namespace tercet
