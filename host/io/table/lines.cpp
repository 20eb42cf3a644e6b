#include "host/io/table/lines.hpp"

#include <csv.h>

#include <algorithm>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/numbers.hpp"

namespace tercet::table {

std::string_view Line::without_mark() const {
  if (!is_comment) return text;
  const std::size_t mark = text.find_first_of("#%");
  return text.substr(std::min(text.find_first_not_of("#%", mark), text.size()));
}

std::vector<Line> split_lines(std::string_view text, std::string_view source,
                              const Options& options) {
  if (constexpr std::string_view bom = "\uFEFF"; text.starts_with(bom)) text.remove_prefix(3);
  const std::size_t most_lines =
      1 + std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
  if (most_lines > max_lines + 1)
    refuse("{} has more than the limit of {} lines.", source, max_lines);
  // Each line has an entry here, and a few numbers once it is read.
  require_memory(text.size() + most_lines * (sizeof(Line) + 8 * sizeof(double)),
                 fmt::format("{}, with {} lines,", source, most_lines), shorten_table);
  std::vector<Line> lines;
  lines.reserve(most_lines);
  const std::string_view mark = options.hash_rows == HashRows::data ? "# " : "#";
  std::size_t feed = text.find('\n');
  std::uint32_t number = 1;
  for (std::size_t start = 0; start < text.size(); ++number) {
    if (feed < start) feed = text.find('\n', start);
    std::string_view line = text.substr(start, feed - start);
    line = line.substr(0, line.find('\r'));
    const std::string_view bare = trim(line);
    if (!bare.empty())
      lines.push_back({line, number, bare.starts_with(mark) || bare.starts_with("% ")});
    start += line.size();
    start += text.substr(start).starts_with("\r\n") ? 2 : 1;
  }
  if (lines.empty()) refuse("{} is empty.", source);
  return lines;
}

bool is_blank_or_rule(const Line& line) {
  const std::string_view text = line.without_mark();
  if (!text.empty() && is_digit(text.back())) return false;
  const auto only = [&](std::string_view set) { return text.find_first_not_of(set) == text.npos; };
  const bool has_rule = text.find("---") != text.npos || text.find("===") != text.npos;
  return text.starts_with("```") || only(has_rule ? ",;|\t -=+:" : ",;|\t \"");
}

Splitter::Splitter()
    : parser_(new csv_parser(), [](csv_parser* parser) {
        csv_free(parser);
        delete parser;
      }) {
  csv_init(parser_.get(), CSV_EMPTY_IS_NULL);
}

Cells& Splitter::split(std::string_view line, char delimiter, std::size_t width) {
  const auto add_cell = [](void* bytes, std::size_t size, void* splitter) {
    auto& self = *static_cast<Splitter*>(splitter);
    if (bytes == nullptr && self.delimiter_ == whitespace) return;
    char* const cell = self.text_.data() + self.used_;
    std::copy_n(static_cast<char*>(bytes), size, cell);
    self.used_ += size;
    if (self.cells_.size() <= max_lines) self.cells_.push_back(trim({cell, size}));
  };
  const auto end_row = [](int /*end*/, void* self) {
    static_cast<Splitter*>(self)->is_open_ = false;
  };
  if (delimiter == whitespace && is_one_of('\t', line)) {
    std::ranges::replace(spaced_ = line, '\t', ' ');
    line = spaced_;
  }
  delimiter_ = delimiter;
  is_open_ = true;
  cells_.clear();
  used_ = 0;
  text_.resize(std::max(text_.size(), line.size() + 1));
  csv_set_delim(parser_.get(), delimiter);
  csv_set_blk_size(parser_.get(), text_.size());
  for (const std::string_view part : {line, std::string_view("\n")}) {
    if (csv_parse(parser_.get(), part.data(), part.size(), add_cell, end_row, this) < part.size())
      throw std::bad_alloc();
  }
  csv_fini(parser_.get(), add_cell, nullptr, this);
  if (cells_.empty()) cells_.emplace_back();
  if (is_one_of('#', line)) drop_comment(width);
  return cells_;
}

void Splitter::drop_comment(std::size_t width) {
  for (std::size_t i = 1; i < cells_.size(); ++i) {
    const std::string_view bare = before_comment(cells_[i]);
    if (delimiter_ == whitespace ? cells_[i] == "#" : i >= width && cells_[i].starts_with("# ")) {
      cells_.resize(i);
    } else if (bare != cells_[i] && (width == 0 ? is_value(bare) : i + 1 == width)) {
      cells_.resize(i + 1);
    }
  }
}

}  // namespace tercet::table
