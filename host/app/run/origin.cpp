#include "host/app/run/origin.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "host/app/run/summary.hpp"
#include "host/base/format_1_hashes.hpp"
#include "host/base/refuse.hpp"

namespace tercet {
namespace {

// These settings say when to stop, so a resumed run may change them.
constexpr std::array<std::string_view, 5> goal_names = {"ess", "draws", "log_z_err", "max_seconds",
                                                        "max_calls"};

// Another build may round a prior that it scales from the data differently, so 8 digits count.
std::string hash_priors(const Setup& setup) {
  SequenceHash hash;
  for (const Parameter& parameter : setup.parameters) {
    const Prior& prior = parameter.prior;
    const auto rounded = [&](double value) {
      if (!parameter.scaled_from_data || !std::isnormal(prior.scale)) return value;
      const double step = std::ldexp(1.0, std::ilogb(prior.scale) - 27);
      return std::rint(value / step) * step;
    };
    hash.add(std::array<double, 9>{static_cast<double>(prior.kind), 1.0 * prior.logarithmic,
                                   1.0 * prior.periodic, rounded(prior.low), rounded(prior.high),
                                   rounded(prior.center), rounded(prior.scale), prior.shape,
                                   prior.second_shape});
  }
  return hash.text();
}

// The linker's hash of the program or library that holds this code.
std::string build_id() {
  std::string id;
  const auto search = [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    const auto here = reinterpret_cast<ElfW(Addr)>(&hash_priors) - object->dlpi_addr;
    if (std::ranges::none_of(segments,
                             [&](auto& each) { return here - each.p_vaddr < each.p_memsz; }))
      return 0;
    for (const auto& segment : segments) {
      if (segment.p_type != PT_NOTE) continue;
      const auto aligned = [&](std::size_t at) {
        return at + -at % std::max<u64>(segment.p_align, 4);
      };
      const auto* notes =
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
          reinterpret_cast<const unsigned char*>(object->dlpi_addr + segment.p_vaddr);
      for (std::size_t at = 0; at < segment.p_memsz;) {
        const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
        at = aligned(at + sizeof note + note.n_namesz);
        if (note.n_type == NT_GNU_BUILD_ID) {
          *static_cast<std::string*>(found) = fmt::format(
              "{:02x}", fmt::join(notes + at, notes + at + std::min(note.n_descsz, 6U), ""));
        }
        at = aligned(at + note.n_descsz);
      }
    }
    return 1;
  };
  dl_iterate_phdr(search, &id);
  return id;
}

// A model's header and the C library round by the instructions that the processor has.
std::string_view instruction_set() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f") ? "AVX-512"
         : __builtin_cpu_supports("avx2")  ? "AVX2"
                                           : "SSE";
#else
  return "not x86";
#endif
}

}  // namespace

static void serialize(Fields& fields, StartingMode& mode) {
  fields("center", mode.center);
  fields("sd", mode.sd);
}

void Origin::Fact::serialize(Fields& fields) {
  fields("name", name);
  fields("value", value);
}

void Origin::serialize(Fields& fields) {
  fields("words", words);
  fields("working_folder", working_folder);
  fields("working_folder_from_out", working_folder_from_out);
  fields("seed", seed);
  fields("start", start);
  fields("facts", facts);
  fields("build", build);
  fields("notes", notes);
}

Origin origin_of(const RunRequest& request, const Settings& settings, const Setup& setup,
                 std::string_view device) {
  const ModelRequest& model = setup.request;
  Origin origin;
  static_cast<Invocation&>(origin) = invocation_of(request.words, request.out, settings.seed);
  if (model.table || model.arrays || setup.model->engine() == "function" ||
      setup.model->engine() == "traced")
    origin.words.clear();
  origin.start = settings.start;
  const SourceHash source = setup.model->source_hash();
  origin.facts = {{"the model", source.header.empty() ? model.model : source.header},
                  {other_sources_fact, source.others.empty() ? "null" : source.others},
                  {"the data", setup.inputs_hash},
                  {"the priors", hash_priors(setup)},
                  {"--seed", std::to_string(settings.seed)}};
  const Json chosen = summarize_settings(setup, settings);
  for (const auto& setting : chosen.items()) {
    if (std::ranges::count(goal_names, setting.key()) > 0) continue;
    std::string option = "--" + setting.key();
    std::ranges::replace(option, '_', '-');
    origin.facts.push_back({option, to_text(setting.value())});
  }
  if (setup.model->engine() == "traced") origin.facts.push_back({"the engine", "traced"});
  origin.facts.push_back({"the stated priors", to_text(setup.stated_priors)});
  origin.build = fmt::format("Tercet {} (build {}, {}) on the {}", TERCET_VERSION, build_id(),
                             instruction_set(), device);
  return origin;
}

void refuse_changed(const std::string& folder, std::string_view what) {
  refuse("cannot resume {}: {} changed since it began. Undo that, or start again with --overwrite.",
         folder, what);
}

void continue_origin(const Origin& earlier, Origin& now, const std::string& folder) {
  std::vector<std::string> changed;
  for (const Origin::Fact& fact : earlier.facts) {
    const auto found = std::ranges::find(now.facts, fact.name, &Origin::Fact::name);
    if (found != now.facts.end() && found->value != fact.value) changed.push_back(fact.name);
  }
  if (!changed.empty()) refuse_changed(folder, fmt::to_string(fmt::join(changed, " and ")));
  now.notes = earlier.notes;
  if (now.build == earlier.build) return;
  now.notes.push_back(fmt::format(
      "This run was saved by {}, and resumed by {}. Its draws are as valid, but may differ from "
      "those of a run in one piece.",
      earlier.build, now.build));
}

u64 seed_for(const RunRequest& request, const std::optional<Manifest>& resumed) {
  if (!resumed) return request.seed ? *request.seed : std::random_device()();
  if (request.seed.value_or(resumed->seed) != resumed->seed) {
    refuse("cannot resume {}: it began with --seed {}. Use that, or start again with --overwrite.",
           request.out, resumed->seed);
  }
  return resumed->seed;
}

}  // namespace tercet
