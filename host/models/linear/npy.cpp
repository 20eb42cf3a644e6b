#include "host/models/linear/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <map>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet::linear {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::uint32_t longest_header = 10'000;

template <class T>
void convert(const char* bytes, i64 count, double* values, i64 stride) {
  for (i64 k = 0; k < count; ++k) {
    T item;
    std::memcpy(&item, bytes + k * sizeof(T), sizeof(T));
    values[k * stride] = static_cast<double>(item);
  }
}

// The text between `open` and `close` after a key of the header's dictionary, or nothing.
std::string_view value_of(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t at = header.find(key);
  const std::size_t begin = at == header.npos ? at : header.find(open, at + key.size());
  if (begin == header.npos) return {};
  return header.substr(begin + 1, header.find(close, begin + 1) - begin - 1);
}

}  // namespace

NpyFile::NpyFile(std::string path) : path_(std::move(path)), stream_(path_, std::ios::binary) {
  static_assert(std::endian::native == std::endian::little);
  if (!stream_) refuse("Cannot open {}: {}.", path_, std::strerror(errno));
  std::string opening(magic.size() + 2, '\0');
  stream_.read(opening.data(), std::ssize(opening));
  std::uint32_t length = 0;
  stream_.read(reinterpret_cast<char*>(&length), opening[magic.size()] == 1 ? 2 : 4);
  if (!stream_ || !opening.starts_with(magic) || length > longest_header)
    refuse("{} is not a .npy file. Save one array with numpy.save.", path_);
  std::string header(length, '\0');
  stream_.read(header.data(), length);
  parse_header(header);
  start_ = stream_.tellg();
  std::error_code error;
  const auto size = static_cast<double>(std::filesystem::file_size(path_, error));
  if (error || !stream_ || size != start_ + static_cast<double>(rows_) * columns_ * item_bytes_)
    refuse(
        "{} is not as long as its {} by {} numbers: it is cut short, or holds more than one array. "
        "Save it again.",
        path_, rows_, columns_);
}

void NpyFile::parse_header(const std::string& header) {
  static const std::map<std::string_view, decltype(convert_)> types = {
      {"f8", convert<double>},        {"f4", convert<float>},
      {"i8", convert<std::int64_t>},  {"i4", convert<std::int32_t>},
      {"i2", convert<std::int16_t>},  {"i1", convert<std::int8_t>},
      {"u8", convert<std::uint64_t>}, {"u4", convert<std::uint32_t>},
      {"u2", convert<std::uint16_t>}, {"u1", convert<std::uint8_t>},
      {"b1", convert<std::uint8_t>}};
  const std::string_view type = value_of(header, "'descr':", '\'', '\'');
  if (type.empty() || !table::is_one_of(type[0], "<>|=") || !types.contains(type.substr(1)) ||
      header.find('[') != header.npos)
    refuse("{} does not hold plain real numbers. Save it with astype(float).", path_);
  convert_ = types.at(type.substr(1));
  item_bytes_ = type[2] - '0';
  swapped_ = type[0] == '>';
  by_columns_ = table::trim(value_of(header, "'fortran_order'", ':', ',')).starts_with("True");

  std::vector<i64> shape;
  for (const std::string_view text :
       table::split_list(value_of(header, "'shape'", '(', ')'), ",")) {
    if (!text.empty())
      std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back(0));
  }
  if (shape.empty() || shape.size() > 2 || std::ranges::min(shape) < 1)
    refuse("{} is empty, or is not a vector or a matrix.", path_);
  rows_ = shape[0];
  columns_ = shape.size() == 2 ? shape[1] : 1;
}

void NpyFile::read(i64 first, std::span<double> values) {
  if (!by_columns_) return read_run(first * columns_, std::ssize(values), values.data(), 1);
  for (i64 j = 0; j < columns_; ++j)
    read_run(j * rows_ + first, std::ssize(values) / columns_, &values[j], columns_);
}

void NpyFile::read_run(i64 first, i64 count, double* values, i64 stride) {
  bytes_.resize(count * item_bytes_);
  if (!stream_.seekg(start_ + first * item_bytes_).read(bytes_.data(), std::ssize(bytes_)))
    refuse("Cannot read {} to its end.", path_);
  for (auto item = bytes_.begin(); swapped_ && item != bytes_.end(); item += item_bytes_)
    std::reverse(item, item + item_bytes_);
  convert_(bytes_.data(), count, values, stride);
}

}  // namespace tercet::linear
