#include "host/io/table/text_file.hpp"

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <functional>
#include <memory>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/limits.hpp"

namespace tercet::table {
namespace {

// Block by block, since a pipe may never end. `append` takes what it can from the block.
std::string read_blocks(const std::string& file,
                        const std::function<void(std::string& block, std::string& text)>& append) {
  const auto require_size = [&](std::size_t bytes) {
    if (bytes > max_file_bytes)
      refuse("{} passes the limit of {} GiB. {}", file, max_file_bytes >> 30, shorten_table);
    require_memory(2.0 * bytes, file, shorten_table);
  };
  std::string text;
  std::error_code error;
  if (std::filesystem::is_directory(file, error))
    refuse("{} is a directory. Give the path of a file.", file);
  if (const auto size = std::filesystem::file_size(file, error); !error) {
    require_size(size);
    text.reserve(size);
  }
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(
      file == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(file.c_str(), "rbe"), gzclose);
  if (!stream) refuse("Cannot open {}: {}.", file, std::strerror(errno));
  std::string block;
  char bytes[1 << 16];
  for (int count = 0; (count = gzread(stream.get(), bytes, sizeof bytes)) > 0;) {
    require_size(text.size() + count);
    append(block.append(bytes, count), text);
  }
  int status = Z_OK;
  const char* fault = gzerror(stream.get(), &status);
  if (status != Z_OK) refuse("Cannot read {}.", fault);
  if (!block.empty()) refuse("{} ends inside a character. Check it, and its --encoding.", file);
  return text;
}

void refuse_other_formats(std::string_view start, const std::string& file) {
  constexpr const char* formats[][4] = {
      {"SIMPLE  =", "FITS", "astropy.table", "Table.read"},
      {"<?xml", "XML, such as a VOTable", "astropy.table", "Table.read"},
      {"<VOTABLE", "a VOTable", "astropy.table", "Table.read"},
      {"\x89HDF", "HDF5", "astropy.table", "Table.read"},
      {"PK\x03\x04", "a workbook or a zip archive", "pandas", "read_excel"},
      {"\xD0\xCF\x11\xE0", "a workbook", "pandas", "read_excel"},
      {"PAR1\x15", "Parquet", "pandas", "read_parquet"},
      {"ARROW1", "Feather", "pandas", "read_feather"}};
  for (const auto& [magic, format, module, function] : formats) {
    if (!start.starts_with(magic)) continue;
    BinaryTable refusal(fmt::format("{} is {}, not a text table. Save it as CSV.", file, format));
    refusal.module = module;
    refusal.function = function;
    throw BinaryTable(refusal);
  }
}

}  // namespace

std::string read_bytes(const std::filesystem::path& file) {
  return read_blocks(file, [](std::string& block, std::string& text) {
    text += block;
    block.clear();
  });
}

std::string read_text_file(const std::filesystem::path& file, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (encoding.empty() || reinterpret_cast<std::intptr_t>(opened) == -1)
    refuse("--encoding '{}' is unknown. Try windows-1252, latin1 or utf-16.", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> decoder(opened, iconv_close);
  std::string decoded;
  return read_blocks(file, [&](std::string& block, std::string& text) {
    if (text.empty()) refuse_other_formats(block, file);
    decoded.resize(4 * block.size());
    char* from = block.data();
    char* to = decoded.data();
    std::size_t left = block.size();
    std::size_t room = decoded.size();
    // EINVAL is a character that goes on in the next block.
    const bool is_valid = iconv(opened, &from, &left, &to, &room) != SIZE_MAX || errno == EINVAL;
    const std::string_view fresh(decoded.data(), to);
    const std::size_t nul = fresh.find('\0');
    text += fresh.substr(0, nul);
    if (!is_valid || nul != fresh.npos) {
      refuse(
          "{}, line {}: this is not {} text. Save it as UTF-8, or name its encoding, as in "
          "--encoding windows-1252 or --encoding utf-16.",
          file.string(), 1 + std::ranges::count(text, '\n'), encoding);
    }
    block.erase(0, block.size() - left);
  });
}

}  // namespace tercet::table
