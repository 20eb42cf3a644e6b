#include "host/program/compiler.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>

#include "host/base/device.hpp"
#include "host/program/cache.hpp"
#include "host/program/compiler_log.hpp"
#include "host/program/embedded_headers.hpp"
#include "host/stopwatch.hpp"
#include "host/table/text_file.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view entry_point =
    R"(extern "C" __attribute__((visibility("default"))) const auto tercet_entry)";

std::vector<std::string> words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// Machines of several kinds may share one cache.
std::string cpu_features() {
  std::ifstream info("/proc/cpuinfo");
  std::string line;
  while (std::getline(info, line) && !line.starts_with("flags") && !line.starts_with("Features")) {
  }
  return line;
}

// Without a shell, so that a file's name stays a name.
bool run_process(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0644);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw InputError(
        fmt::format("cannot run the compiler {}: {}. Install g++, or set CXX to a C++20 compiler.",
                    command[0], std::strerror(error)));
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (!WIFEXITED(status)) throw std::runtime_error("the compiler was killed.");
  return WEXITSTATUS(status) == 0;
}

// The files in a rule for make, after the first, which is Tercet's own.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> files(1);
  for (std::size_t k = rule.find(':') + 1; k < rule.size(); ++k) {
    const bool escaped = k + 1 < rule.size() &&
                         ((rule[k] == '\\' && rule[k + 1] != '\n') || rule.substr(k, 2) == "$$");
    if (escaped || (rule[k] != ' ' && rule[k] != '\n' && rule[k] != '\\')) {
      files.back() += rule[escaped ? ++k : k];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  files.erase(files.begin());
  std::erase(files, "");
  return files;
}

// Objects and static libraries become part of the compiled model.
std::string linked_files(const std::vector<std::string>& flags) {
  std::vector<fs::path> files(flags.begin(), flags.end());
  for (const std::string& folder : flags) {
    for (const std::string& library : flags) {
      if (folder.starts_with("-L") && library.starts_with("-l"))
        files.push_back(fs::path(folder.substr(2)) / ("lib" + library.substr(2) + ".a"));
    }
  }
  std::string keys;
  for (const fs::path& file : files) {
    if (std::error_code error; fs::is_regular_file(file, error))
      keys += content_key(read_file(file));
  }
  return keys;
}

// The library stays loaded, since threads may hold its storage.
template <class Entry>
Entry load(const fs::path& folder) {
  void* library = dlopen((folder / "model.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* entry = library != nullptr ? dlsym(library, "tercet_entry") : nullptr;
  if (entry == nullptr) {
    throw InputError(fmt::format(
        "cannot load the compiled model: {}. If it needs a library, give --compile-flags "
        "with -l and -Wl,-rpath for it.",
        dlerror()));
  }
  return *static_cast<const Entry*>(entry);
}

}  // namespace

ModelCompiler::ModelCompiler(const std::string& file, const std::string& flags)
    : header_(fs::absolute(file).lexically_normal()), flags_(words(flags)) {
  const std::string text = table::read_text_file(file);

  const char* compiler = std::getenv("CXX");
  command_ = words(compiler != nullptr ? compiler : "");
  if (command_.empty()) command_ = {"c++"};
  // A relative folder in the flags depends on where we are.
  const std::string base = fmt::format(
      "{}\n{}\n{}\n{}\n{}\n{}\n{}", embedded_headers_hash(), fmt::join(command_, " "), flags,
      flags.empty() ? "" : fs::current_path().string(), cpu_features(), header_.string(), text);
  key_ = key_with_includes(content_key(base + linked_files(flags_)));
}

// The list of includes is itself cached, under the contents of the files that the last list named.
// So the key follows a chain of lists until one is confirmed by the files as they are now.
std::string ModelCompiler::key_with_includes(const std::string& base) {
  std::vector<std::string> files;
  for (std::string key = base;;) {
    const fs::path list = cached(key + "-includes", [&](const fs::path& folder) {
      const Outcome outcome =
          build("", {"-MM", "-MT", "model", "-MF", folder / "includes"}, folder);
      if (!outcome.succeeded) refuse(outcome);
    });
    const std::vector<std::string> listed = prerequisites(read_file(list / "includes"));
    if (key != base && listed == files) return key;
    files = listed;
    std::string sources;
    for (const std::string& included : files) {
      const std::string text = read_file(included);
      key.append(included).append("\n").append(text);
      sources += text;
    }
    source_hash_ = content_key(sources);
    key = content_key(key);
  }
}

ModelCompiler::Outcome ModelCompiler::build(const std::string& source,
                                            const std::vector<std::string>& options,
                                            const fs::path& folder) const {
  const Stopwatch clock;
  fs::create_directories(folder);
  write_file(folder / "model.cpp", source);
  std::vector<std::string> command = command_;
  command.insert(command.end(), {"-std=c++20", "-fPIC", "-fvisibility=hidden", "-fno-math-errno",
                                 "-fno-trapping-math", "-w", "-DTERCET_COMPILING_MODEL", "-isystem",
                                 library_headers(), "-include", header_, folder / "model.cpp"});
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), flags_.begin(), flags_.end());
  const bool succeeded = run_process(command, folder / "log");
  seconds_ += clock.seconds();
  return {succeeded, read_file(folder / "log")};
}

void ModelCompiler::refuse(const Outcome& outcome) const {
  if (outcome.log.find("TercetModel") < outcome.log.find('\n', outcome.log.find(" error: "))) {
    throw InputError(fmt::format(
        "{} must include <tercet/model.hpp> and define one model, with TERCET_MODEL(Name, m).",
        fs::proximate(header_).string()));
  }
  const fs::path log = cached(content_key(outcome.log) + ".log",
                              [&](const fs::path& path) { write_file(path, outcome.log); });
  throw InputError(fmt::format("{}\n{}The compiler's whole output is in {}",
                               first_error(outcome.log, library_headers()), hint_for(outcome.log),
                               log.string()));
}

ScalarProgram ModelCompiler::scalar() {
  return load<ScalarProgram>(cached(key_ + "-scalar", [&](const fs::path& folder) {
    const std::string source = fmt::format(
        "#include <host/program/scalar_program.hpp>\n{} = "
        "tercet::model::scalar_program<TercetModel>();\n",
        entry_point);
    const Outcome outcome =
        build(source,
              {"-O1", "-DTERCET_CHECK_MODEL", "-shared", "-Wl,-z,defs", "-o", folder / "model.so"},
              folder);
    if (!outcome.succeeded) refuse(outcome);
  }));
}

FastBuild ModelCompiler::fast(const model::Layout& layout) {
  const std::string_view automatic =
      layout.latents - layout.coefficients <= model::most_forward_parameters ? "forward"
                                                                             : "reverse";
  const std::pair<std::string_view, std::string_view> ways[] = {
      {"tercet::Lanes", automatic}, {"double", automatic}, {"double", "finite_differences"}};
  const std::string name = fmt::format("{}-fast-{}-{}", key_, layout.latents, layout.coefficients);
  const fs::path built = cached(name, [&](const fs::path& folder) {
    for (int fitness = 0;; ++fitness) {
      const std::string source = fmt::format(
          "#include <host/program/fast_program.hpp>\n{} = tercet::model::fast_program<TercetModel, "
          "{}, {}, tercet::model::Differentiation::{}, {}>();\n",
          entry_point, layout.latents, ways[fitness].first, ways[fitness].second,
          layout.coefficients);
      const Outcome outcome = build(source,
                                    {"-O3", "-funroll-loops", "-march=native", "-ffp-contract=fast",
                                     "-shared", "-o", folder / "model.so"},
                                    folder);
      if (outcome.succeeded) return write_file(folder / "fitness", std::to_string(fitness));
      // A failure that is not the model's, such as a full disk, must not be cached as a slower
      // build.
      const std::string obstacle = first_error(outcome.log, library_headers());
      if (fitness + 1 == std::ssize(ways) || obstacle.find(" | ") == obstacle.npos) refuse(outcome);
      write_file(folder / "obstacle", obstacle);
    }
  });
  return {load<FastProgram>(built), static_cast<Fitness>(std::stoi(read_file(built / "fitness"))),
          read_file(built / "obstacle")};
}

void ModelCompiler::refuse_gpu(const std::string& log) {
  const std::string error = first_error(log, library_headers());
  throw DeviceError(fmt::format("the model does not compile for the GPU ({})",
                                error.substr(0, error.find('\n'))));
}

GpuCode ModelCompiler::for_card(const KernelSource& source, int architecture) const {
  const std::string name =
      fmt::format("{}-{}-sm{}", key_, content_key(source.text + nvrtc_version()), architecture);
  const fs::path built = cached(name, [&](const fs::path& folder) {
    const Stopwatch clock;
    std::vector<std::string> options = {"-DTERCET_COMPILING_MODEL",
                                        "-I" + library_headers().string(),
                                        "--pre-include=" + header_.string()};
    if (source.has_fixed_sizes) options.emplace_back("-DTERCET_FIXED_SIZES");
    for (const std::string& flag : flags_) {
      if (flag.starts_with("-I") || flag.starts_with("-D")) options.push_back(flag);
    }
    const GpuCode compiled = compile_for_gpu(source.text, options, architecture);
    seconds_ += clock.seconds();
    if (compiled.code.empty()) refuse_gpu(compiled.log);
    fs::create_directories(folder);
    write_file(folder / "model.cu", source.text);
    write_file(folder / "code", compiled.code);
    write_file(folder / "log", compiled.log);
  });
  return {read_file(built / "code"), read_file(built / "log")};
}

std::string ModelCompiler::for_simulated_gpu(const KernelSource& source) const {
  const std::string name = fmt::format("{}-{}-simulated", key_, content_key(source.text));
  const fs::path built = cached(name, [&](const fs::path& folder) {
    const Outcome outcome = build(
        source.text, {"-O2", "-fno-strict-aliasing", "-shared", "-o", folder / "model.so"}, folder);
    if (!outcome.succeeded) refuse_gpu(outcome.log);
  });
  return built / "model.so";
}

}  // namespace tercet
