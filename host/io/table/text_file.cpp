#include "host/io/table/text_file.hpp"

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/options.hpp"

namespace tercet::table {
namespace {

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

std::string read_text_file(const std::filesystem::path& path, const std::string& encoding) {
  const std::string file = path;
  const auto require_size = [&](std::size_t bytes) {
    if (bytes > max_file_bytes)
      refuse("{} passes the limit of {} GiB. {}", file, max_file_bytes >> 30, shorten_table);
    require_memory(2.0 * bytes, file, shorten_table);
  };
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (encoding.empty() || reinterpret_cast<std::intptr_t>(opened) == -1)
    refuse("--encoding '{}' is unknown. Try windows-1252, latin1 or utf-16.", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> decoder(opened, iconv_close);
  std::string text;
  std::error_code error;
  if (std::filesystem::is_directory(path, error))
    refuse("{} is a directory. Give the path of a file.", file);
  if (const auto size = std::filesystem::file_size(path, error); !error) {
    require_size(size);
    text.reserve(size);
  }
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(
      file == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(file.c_str(), "rbe"), gzclose);
  if (!stream) refuse("Cannot open {}: {}.", file, std::strerror(errno));

  // Each block is checked as it comes, since a pipe may never end.
  char block[1 << 14];
  char decoded[4 * sizeof block];
  std::size_t left = 0;
  for (int count = 0; (count = gzread(stream.get(), block + left, sizeof block - left)) > 0;) {
    if (text.empty()) refuse_other_formats({block, block + count}, file);
    left += count;
    char* from = block;
    char* to = decoded;
    std::size_t room = sizeof decoded;
    // EINVAL is a character that goes on in the next block.
    const bool is_valid = iconv(opened, &from, &left, &to, &room) != SIZE_MAX || errno == EINVAL;
    const std::string_view fresh(decoded, to);
    const std::size_t nul = fresh.find('\0');
    require_size(text.size() + fresh.size());
    text += fresh.substr(0, nul);
    if (!is_valid || nul != fresh.npos) {
      refuse(
          "{}, line {}: this is not {} text. Save it as UTF-8, or name its encoding, as in "
          "--encoding windows-1252 or --encoding utf-16.",
          file, 1 + std::ranges::count(text, '\n'), encoding);
    }
    std::memmove(block, from, left);
  }
  int status = Z_OK;
  const char* fault = gzerror(stream.get(), &status);
  if (status != Z_OK) refuse("Cannot read {}.", fault);
  if (left > 0) refuse("{} ends inside a character. Check it, and its --encoding.", file);
  return text;
}

}  // namespace tercet::table
