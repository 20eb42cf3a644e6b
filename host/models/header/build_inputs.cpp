#include "host/models/header/build_inputs.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "host/base/format_1_hashes.hpp"
#include "host/base/stopwatch.hpp"
#include "host/models/header/cache.hpp"
#include "host/models/header/embedded_headers.hpp"
#include "host/models/header/header_inputs.hpp"
#include "host/models/header/link_inputs.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// Machines of several kinds may share one cache.
std::string cpu_features() {
  std::ifstream info("/proc/cpuinfo");
  std::string line;
  while (std::getline(info, line) && !line.starts_with("flags") && !line.starts_with("Features")) {
  }
  return line;
}

// Of all that can be had without a search for files. The variables are those that the manuals of
// GCC, Clang and ld list as changing what is built.
u64 hash_of_request(const Toolchain& toolchain) {
  u64 hash = hash_text(fmt::format("{}\n{}\n{}\n{}", embedded_headers_hash(), cpu_features(),
                                   toolchain.header().string(), fmt::join(toolchain.flags(), " ")));
  for (const char* name : {"CXX", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                           "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH",
                           "CCC_OVERRIDE_OPTIONS", "LD_RUN_PATH", "LDEMULATION", "GNUTARGET"})
    hash = hash_text(environment_value(name), hash);
  for (const fs::path& program : toolchain.programs())
    hash = hash_text(program.string() + size_and_time(program), hash);
  return hash_text(read_file(toolchain.header()), hash);
}

SourceHash hash_sources(const HeaderInputs& headers, const std::vector<fs::path>& linked) {
  std::string plain;
  for (const fs::path& file : headers.plain_files) plain += read_file(file);
  u64 others = 0;
  for (const auto* files : {&headers.other_files, &linked}) {
    for (const fs::path& file : *files) others = hash_text(read_file(file), others);
  }
  return {to_hex(murmur_hash(plain)), others != 0 ? to_hex(others) : ""};
}

BuildInputs search_for_inputs(const Toolchain& toolchain, u64 request) {
  const Stopwatch clock;
  WatchedFiles watched;
  watched.add(toolchain.header());
  const HeaderInputs headers = watch_headers(toolchain, watched);
  const std::string plan = toolchain.plan();
  const SourceHash sources = hash_sources(headers, watch_link(toolchain, plan, watched));
  return {to_hex(hash_text(plan + to_hex(watched.hash()), request)),
          sources,
          {headers.user_folders.begin(), headers.user_folders.end()},
          watched.record(),
          clock.seconds()};
}

CacheEntry to_entry(const BuildInputs& inputs) {
  return {inputs.watched,
          fmt::format("{}\n{}\n{}\n{}", inputs.key, inputs.source_hash.header,
                      inputs.source_hash.others, fmt::join(inputs.user_folders, "\n"))};
}

BuildInputs from_entry(CacheEntry entry) {
  BuildInputs inputs;
  inputs.watched = std::move(entry.content);
  std::istringstream note(entry.note);
  for (std::string* field : {&inputs.key, &inputs.source_hash.header, &inputs.source_hash.others})
    std::getline(note, *field);
  for (std::string folder; std::getline(note, folder);) inputs.user_folders.push_back(folder);
  return inputs;
}

}  // namespace

BuildInputs find_build_inputs(const Toolchain& toolchain) {
  u64 request = hash_of_request(toolchain);
  // A wrapper may choose its compiler and options by anything, so it is asked each time.
  if (toolchain.is_wrapped()) request = hash_text(toolchain.plan(), request);
  const std::string name = to_hex(request) + "-inputs";
  if (auto entry = find_cached(name); entry && still_hold(entry->content))
    return from_entry(std::move(*entry));
  BuildInputs inputs = search_for_inputs(toolchain, request);
  remove_cached(name);
  add_cached(name, to_entry(inputs));
  return inputs;
}

}  // namespace tercet
