#include "host/models/header/compiler.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "host/base/device.hpp"
#include "host/base/hash.hpp"
#include "host/base/input_error.hpp"
#include "host/base/stopwatch.hpp"
#include "host/base/watch.hpp"
#include "host/models/header/compiler_log.hpp"
#include "host/models/header/prediction/simulation.hpp"
#include "host/models/header/watched_files.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view entry_declaration =
    R"(extern "C" __attribute__((visibility("default"))) const auto tercet_entry)";

// A wrapper may hide a failure, and a library that is cut short crashes the loader. A linker puts
// the table of sections last.
std::string whole_library(const fs::path& file) {
  std::string bytes = read_file(file);
  ElfW(Ehdr) header = {};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  if (!bytes.starts_with(ELFMAG) || bytes.size() < sizeof header ||
      bytes.size() < header.e_shoff + u64{header.e_shnum} * header.e_shentsize) {
    throw InputError(
        "the compiler reported success, but wrote no whole library. Check $CXX, --compile-flags "
        "and the room on the disk.");
  }
  return bytes;
}

std::string kind_of(const KernelSource& source) {
  return to_hex(hash_text(source.text)) + (source.has_fixed_sizes ? "-fused" : "");
}

[[noreturn]] void refuse_gpu(const std::string& log) {
  const std::string error = first_error(log, library_folder());
  throw DeviceError(fmt::format("the model does not compile for the GPU ({})",
                                error.substr(0, error.find('\n'))));
}

}  // namespace

ModelCompiler::ModelCompiler(const std::string& file, const std::string& flags)
    : toolchain_(file, flags), inputs_(find_build_inputs(toolchain_)), seconds_(inputs_.seconds) {}

std::string ModelCompiler::name_of(std::string_view kind) const {
  return fmt::format("{}-{}", inputs_.key, kind);
}

// A file that is saved during a build may have been read either way, so then nothing is stored.
CacheEntry ModelCompiler::built(std::string_view kind, const Build& build) const {
  if (auto entry = find_cached(name_of(kind))) return std::move(*entry);
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Stopwatch clock;
    const u64 stamps = stamps_now(inputs_.watched);
    if (!still_hold(inputs_.watched)) break;
    const ScratchFolder scratch;
    CacheEntry entry = build(scratch.path());
    seconds_ += clock.seconds();
    if (stamps != stamps_now(inputs_.watched)) continue;
    add_cached(name_of(kind), entry);
    return entry;
  }
  throw InputError(
      fmt::format("{} or a file that it needs changed while it was compiled. Run it again.",
                  fs::proximate(toolchain_.header()).string()));
}

// The library stays loaded, since threads may hold its storage.
const void* ModelCompiler::entry_point(std::string_view kind, const Build& build,
                                       std::string& note) const {
  for (bool may_retry = true;; may_retry = false) {
    note = built(kind, build).note;
    const WatchedCall call;  // Loading runs the header's static initialisers.
    void* library = dlopen(cache_path(name_of(kind)).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (const void* entry = library != nullptr ? dlsym(library, "tercet_entry") : nullptr)
      return entry;
    const std::string error = dlerror();
    if (library != nullptr) dlclose(library);
    remove_cached(name_of(kind));
    if (may_retry) continue;
    throw InputError(fmt::format(
        "cannot load the compiled model: {}. If it needs a library, give --compile-flags "
        "with -l and -Wl,-rpath for it.",
        error));
  }
}

const void* ModelCompiler::checked_program(std::string_view kind, std::string_view header,
                                           std::string_view function) const {
  const auto build = [&](const fs::path& folder) {
    const std::string source =
        fmt::format("#include <host/models/header/{}>\n{} = tercet::model::{}<TercetModel>();\n",
                    header, entry_declaration, function);
    const ProcessResult result = toolchain_.compile(
        source,
        {"-O1", "-DTERCET_CHECK_MODEL", "-shared", "-Wl,-z,defs", "-o", folder / "model.so"},
        folder);
    if (!result.succeeded) toolchain_.refuse(result.errors);
    return CacheEntry{whole_library(folder / "model.so")};
  };
  std::string note;
  return entry_point(kind, build, note);
}

ScalarProgram ModelCompiler::scalar() {
  return *static_cast<const ScalarProgram*>(
      checked_program("scalar", "scalar_program.hpp", "scalar_program"));
}

SimulatingProgram ModelCompiler::simulator() const {
  return *static_cast<const SimulatingProgram*>(
      checked_program("simulator", "prediction/simulating_program.hpp", "simulating_program"));
}

// The entry's note is the fitness, as a digit, and the obstacle.
FastBuild ModelCompiler::fast(const model::Layout& layout) {
  const std::string_view automatic =
      layout.latents - layout.coefficients <= model::most_forward_parameters ? "forward"
                                                                             : "reverse";
  const std::pair<std::string_view, std::string_view> ways[] = {
      {"tercet::Lanes", automatic}, {"double", automatic}, {"double", "finite_differences"}};
  const auto build = [&](const fs::path& folder) {
    std::string obstacle;
    for (int fitness = 0;; ++fitness) {
      const std::string source = fmt::format(
          "#include <host/models/header/fast_program.hpp>\n{} = "
          "tercet::model::fast_program<TercetModel, "
          "{}, {}, tercet::model::Differentiation::{}, {}>();\n",
          entry_declaration, layout.latents, ways[fitness].first, ways[fitness].second,
          layout.coefficients);
      const ProcessResult result =
          toolchain_.compile(source,
                             {"-O3", "-funroll-loops", "-march=native", "-ffp-contract=fast",
                              "-shared", "-o", folder / "model.so"},
                             folder);
      if (result.succeeded)
        return CacheEntry{whole_library(folder / "model.so"), std::to_string(fitness) + obstacle};
      // A failure that is not the model's, such as a full disk, must not be cached as a slower
      // build. The model's own shows again when it is only parsed.
      const auto is_the_models = [&] {
        const ProcessResult parsed =
            toolchain_.compile(source, {"-O3", "-march=native", "-fsyntax-only"}, folder);
        return !parsed.succeeded && points_into_model(parsed.errors, library_folder());
      };
      if (fitness + 1 == std::ssize(ways) || !is_the_models()) toolchain_.refuse(result.errors);
      obstacle = first_error(result.errors, library_folder());
    }
  };
  std::string note;
  const void* entry =
      entry_point(fmt::format("fast-{}-{}", layout.latents, layout.coefficients), build, note);
  return {*static_cast<const FastProgram*>(entry), static_cast<Fitness>(note[0] - '0'),
          note.substr(1)};
}

GpuCode ModelCompiler::for_card(const KernelSource& source, int architecture) const {
  const std::string kind =
      fmt::format("{}-nvrtc{}-sm{}", kind_of(source), nvrtc_version(), architecture);
  CacheEntry entry = built(kind, [&](const fs::path& /*folder*/) {
    std::vector<std::string> options = {"-DTERCET_COMPILING_MODEL",
                                        "-I" + library_headers().string(),
                                        "--pre-include=" + toolchain_.header().string()};
    if (source.has_fixed_sizes) options.emplace_back("-DTERCET_FIXED_SIZES");
    for (const std::string& folder : inputs_.user_folders) options.push_back("-I" + folder);
    for (const std::string& flag : toolchain_.flags()) {
      if (options.back() == "-D" || options.back() == "-U") {
        options.back() += flag;
      } else if (flag.starts_with("-D") || flag.starts_with("-U")) {
        options.push_back(flag);
      }
    }
    GpuCode compiled = compile_for_gpu(source.text, options, architecture);
    if (compiled.code.empty()) refuse_gpu(compiled.log);
    return CacheEntry{std::move(compiled.code), std::move(compiled.log)};
  });
  return {std::move(entry.content), std::move(entry.note)};
}

std::string ModelCompiler::for_simulated_gpu(const KernelSource& source) const {
  const std::string kind = kind_of(source) + "-simulated";
  built(kind, [&](const fs::path& folder) {
    const ProcessResult result = toolchain_.compile(
        source.text, {"-O2", "-fno-strict-aliasing", "-shared", "-o", folder / "model.so"}, folder);
    if (!result.succeeded) refuse_gpu(result.errors);
    return CacheEntry{whole_library(folder / "model.so")};
  });
  return cache_path(name_of(kind));
}

}  // namespace tercet
