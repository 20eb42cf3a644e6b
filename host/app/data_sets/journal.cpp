#include "host/app/data_sets/journal.hpp"

#include <fmt/core.h>

#include <fstream>

#include "host/base/hash.hpp"
#include "host/io/results/summary_json.hpp"

namespace tercet {
namespace {

std::string opening_of(std::string_view entry) {
  return fmt::format(R"({{"checksum":"{:016x}","entry":)", hash_text(entry));
}

}  // namespace

std::string write_entry(const JournalEntry& entry) {
  Json json = {{"id", entry.id}};
  if (!entry.row) return to_line(json);
  json["facts"] = entry.facts;
  json["goals"] = {{"length", entry.length}, {"limits", entry.limits}};
  json["build"] = entry.build;
  if (!entry.table_hash.empty()) json["table_hash"] = entry.table_hash;
  json["row"] = write_row(*entry.row);
  return to_line(json);
}

JournalEntry read_entry(std::string_view text) {
  Json json = Json::parse(text);
  if (!json.contains("row")) return {json.at("id")};
  return {json.at("id"),
          read_row(std::move(json["row"])),
          json.at("facts"),
          json.at("goals").at("length"),
          json.at("goals").at("limits"),
          json.at("build"),
          json.value("table_hash", "")};
}

JournalContents read_journal(const std::filesystem::path& file, ThreadPool& pool) {
  const std::size_t start = opening_of("").size();
  std::ifstream stream(file, std::ios::binary);
  JournalContents contents;
  std::vector<std::string> texts;
  for (std::string line; std::getline(stream, line);) {
    texts.push_back(line.size() > start ? line.substr(start, line.size() - start - 1) : "");
    if (line.starts_with(opening_of(texts.back()))) continue;
    texts.pop_back();
    ++contents.damaged_lines;
  }
  contents.entries.resize(texts.size());
  pool.for_each(static_cast<int>(texts.size()),
                [&](int k) { contents.entries[k] = read_entry(std::exchange(texts[k], {})); });
  return contents;
}

Journal::Journal(const std::filesystem::path& file) : file_(file, DurableFile::Mode::append) {
  // A kill may have cut the last line short.
  std::ifstream earlier(file, std::ios::binary);
  if (earlier.seekg(-1, std::ios::end) && earlier.get() != '\n') file_.write("\n");
}

void Journal::append(std::string_view entry) {
  try {
    file_.write(fmt::format("{}{}}}\n", opening_of(entry), entry));
    file_.flush();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("{} The data sets that it holds are kept for tercet resume.", error.what()));
  }
  if (since_sync_.seconds() <= 5) return;
  sync();
  since_sync_ = {};
}

}  // namespace tercet
