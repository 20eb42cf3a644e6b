// Tells the titles, names and units at the top of a table from its data.
#include <utility>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/layout.hpp"

namespace tercet::table {
namespace {

using Texts = std::vector<std::string>;

Texts texts_of(std::string_view line, char delimiter, std::size_t width = 0) {
  Splitter splitter;
  const Cells& cells = splitter.split(line, delimiter, width);
  return {cells.begin(), cells.end()};
}

bool is_fraction(std::string_view cell) { return parse_number(cell) && joins_numbers(cell, ".,"); }

// Neither a number, a mistyped number nor a missing value.
bool is_word(std::string_view cell) {
  if (is_missing(cell) || parse_number(cell) || joins_numbers(cell, ".,;|\t ")) return false;
  return cell.find_first_not_of("+-.<>~") != cell.npos && !begins_like_number(cell);
}

// Splits a line of names, keeping "mu (mag)" and an unquoted "Sigma[1,2]" whole.
Texts split_names(const Line& line, char delimiter, std::size_t width) {
  const Texts cells = texts_of(line.without_mark(), delimiter, width);
  Texts names;
  int open_brackets = 0;
  for (std::string cell : cells) {
    if (delimiter == whitespace && cell.ends_with(',')) cell.pop_back();
    const bool is_unit = delimiter == whitespace && cell.find_first_of("([") == 0;
    if (!names.empty() && (open_brackets > 0 || is_unit)) {
      names.back() += delimiter + cell;
    } else {
      names.push_back(cell);
    }
    for (const char c : cell) open_brackets += is_one_of(c, "([") - is_one_of(c, ")]");
  }
  if (open_brackets != 0) names = cells;
  // Drop the label of "# Columns: z mu err", or of "Data: y x1 x2".
  const bool may_have_label = names.size() > 1 && (line.is_comment || names.size() == width + 1);
  if (may_have_label && names[0].ends_with(':')) names.erase(names.begin());
  return names;
}

class HeaderSearch {
 public:
  HeaderSearch(const Layout& layout, const Wanted& wanted, std::string_view source)
      : lines_(layout.rows), dialect_(layout.dialect), wanted_(wanted), source_(source) {
    sound_ = next_sound_row(0);
    if (sound_ == lines_.size()) refuse("{} has a header but no rows of numbers.", source_);
    data = cells(sound_);
  }

  // The last of the lines that have the most wanted names. Failing that, a header that must exist
  // is the first line as wide as a row.
  void take_best_line(bool must_exist) {
    std::size_t best = 0;
    std::optional<std::size_t> misfit;
    for (std::size_t i = 0; i < sound_; ++i) {
      const Line& line = lines_[i];
      const auto found = as_names(line);
      const std::size_t matches = count_wanted(found.value_or(cells(i)));
      if (!found && !line.is_comment && matches >= 2) misfit = i;
      // With one wanted name, the others may be numbers, as in y,400,402.
      if (!found || matches < best ||
          !(matches >= 2 || is_label_row(*found) ||
            (matches == 1 && !line.is_comment && names_values(*found))))
        continue;
      // A comment that only happens to have as many words as there are columns is no header.
      const bool follows_header = header_ && !lines_[*header_].is_comment;
      if (line.is_comment && (matches == 0 || (follows_header && matches == best))) continue;
      names = *found;
      best = matches;
      header_ = i;
    }
    if (misfit && best < 2) {
      refuse(
          "{}, line {}: the header has {} names, but line {} has {} cells. Give each column one "
          "name, and quote cells that contain the separator.",
          source_, lines_[*misfit].number, filled_size(cells(*misfit)), lines_[sound_].number,
          dialect_.filled);
    }
    if (!header_ && !must_exist) refuse_numbered_header();
    for (std::size_t i = 0; must_exist && !header_; ++i) {
      if (lines_[i].is_comment || (i < sound_ && cells(i).size() != dialect_.cells)) continue;
      names = cells(i);
      names.resize(std::max(dialect_.filled, filled_size(names)));
      header_ = i;
    }
  }

  // The data start after any titles, the header and one row of units or dashes.
  [[nodiscard]] std::size_t first_row() const {
    const auto is_dash = [](std::string_view cell) {
      return name_key(cell).empty() || cell == "\u2013" || cell == "\u2014";
    };
    std::size_t first = header_ && !lines_[*header_].is_comment ? *header_ + 1 : 0;
    bool units_may_follow = true;
    for (std::size_t i = first; i < sound_; ++i) {
      if (lines_[i].is_comment && i != header_) continue;
      const bool is_data =
          i != header_ &&
          (!header_ || i < *header_
               ? !is_title(cells(i))
               : !std::exchange(units_may_follow, false) ||
                     !(is_label_row(cells(i)) || std::ranges::all_of(cells(i), is_dash)));
      if (is_data) break;
      first = i + 1;
    }
    return first;
  }

  Texts names;
  Texts data;  // Of the first row that is beyond doubt.

 private:
  [[nodiscard]] Texts cells(std::size_t line) const {
    return texts_of(lines_[line].without_mark(), dialect_.delimiter, dialect_.cells);
  }

  [[nodiscard]] std::size_t count_wanted(const Texts& texts) const {
    std::set<std::string> found;
    for (const std::string& text : texts) {
      const std::string key = header_key(text);
      if (!key.empty() && wanted_.keys.contains(key)) found.insert(key);
    }
    return found.size();
  }

  // Names may be numbers, but no row starts the file with two wanted names.
  [[nodiscard]] std::size_t next_sound_row(std::size_t i) const {
    for (; i < lines_.size(); ++i) {
      if (lines_[i].is_comment) continue;
      const Texts row = cells(i);
      if (row.size() == dialect_.cells && count_values(row) >= dialect_.values &&
          count_wanted(row) < 2)
        break;
    }
    return i;
  }

  // Whether the cells have words, and no number, where rows have numbers.
  [[nodiscard]] bool is_label_row(const Texts& texts) const {
    bool has_word = false;
    for (std::size_t i = 0; i < std::min(texts.size(), data.size()); ++i) {
      if (is_value(data[i]) && is_value(texts[i])) return false;
      has_word = has_word || (is_value(data[i]) && is_word(texts[i]));
    }
    return has_word;
  }

  // Whether a wanted name stands where rows have a number.
  [[nodiscard]] bool names_values(const Texts& texts) const {
    for (std::size_t i = 0; i < std::min(texts.size(), data.size()); ++i) {
      if (is_value(data[i]) && count_wanted({texts[i]}) > 0) return true;
    }
    return false;
  }

  // Whether a line above the data is prose rather than a damaged row.
  [[nodiscard]] bool is_title(const Texts& texts) const {
    if (dialect_.delimiter != whitespace && texts.size() >= data.size() && count_values(texts) > 0)
      return false;
    int words_over_values = 0;
    for (const std::string& text : texts) {
      for (const std::string& token : text.empty() ? Texts() : texts_of(text, whitespace)) {
        if (is_fraction(token)) return false;
        words_over_values += is_word(token) ? 1 : -1;
      }
    }
    // Where rows start with a name, one word may be a row that has lost its values.
    return words_over_values > (is_value(data[0]) ? 0 : 1);
  }

  // R's write.table gives no name to its row names, which are quoted or count from 1.
  [[nodiscard]] bool has_row_names() const {
    const std::size_t second = next_sound_row(sound_ + 1);
    return lines_[sound_].text.starts_with('"') ||
           (data[0] == "1" && second < lines_.size() && cells(second)[0] == "2");
  }

  // The line as one name for each column, if it can be read so.
  [[nodiscard]] std::optional<Texts> as_names(const Line& line) const {
    std::string tried(1, dialect_.delimiter);
    // A delimited header that is short of a name must not be mended by cutting a name in two.
    tried += line.text.find_first_of(",;|") == line.text.npos ? "\t " : ";\t|,";
    for (const char delimiter : tried) {
      Texts found = split_names(line, delimiter, dialect_.cells);
      const std::size_t filled = filled_size(found);
      // Spreadsheets pad a title with empty cells.
      if (found.size() < dialect_.filled || filled > dialect_.cells ||
          (filled == 1 && found.size() > 1))
        continue;
      found.resize(std::max(dialect_.filled, filled));
      return found;
    }
    const bool is_spaced = dialect_.delimiter == '\t' && line.is_comment;
    Texts found = split_names(line, is_spaced ? whitespace : dialect_.delimiter, dialect_.cells);
    // The published Pantheon tables name one column more than they have, at the end. If a name
    // such as "id" stands over a fraction, the surplus may be at the start instead.
    if (line.is_comment && found.size() == dialect_.cells + 1 && !found[0].empty() &&
        (!is_fraction(data[0]) || count_wanted({found[0]}) > 0)) {
      found.pop_back();
    } else if (!line.is_comment && found.size() + 1 == dialect_.cells && has_row_names() &&
               (count_wanted(found) > 0 || line.text.starts_with('"'))) {
      found.insert(found.begin(), "");
    } else {
      return std::nullopt;
    }
    return found;
  }

  // Rising whole numbers may be pandas's names 0,1,2, or years or wavelengths over fractions.
  void refuse_numbered_header() const {
    const std::size_t second = next_sound_row(sound_ + 1);
    std::vector<double> numbers;
    for (const std::string& cell : data) {
      if (is_fraction(cell)) return;
      if (const auto number = parse_number(cell)) numbers.push_back(*number);
    }
    if (second == lines_.size() || numbers.size() < 2 ||
        std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end())
      return;
    const bool are_fractions =
        2 * std::ranges::count_if(cells(second), is_fraction) > std::ssize(numbers);
    if (!are_fractions && (numbers[0] != 0 || numbers[1] != 1)) return;
    refuse("{}, line {}: {} may be names or data. Say which with --header on or --header off.",
           source_, lines_[sound_].number, quote(lines_[sound_].text));
  }

  const std::vector<Line>& lines_;
  const Dialect& dialect_;
  const Wanted& wanted_;
  std::string_view source_;
  std::size_t sound_ = 0;
  std::optional<std::size_t> header_;
};

}  // namespace

void take_header(Layout& layout, const Wanted& wanted, const Options& options,
                 std::string_view source) {
  HeaderSearch search(layout, wanted, source);
  if (options.header != false) search.take_best_line(options.header.has_value());
  layout.has_header = !search.names.empty();
  if (!layout.has_header) search.names.resize(layout.dialect.filled);
  layout.columns.resize(search.names.size());
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    layout.columns[i].name = search.names[i];
    layout.columns[i].is_numeric = is_value(search.data[i]);
  }
  const auto first = static_cast<std::ptrdiff_t>(search.first_row());
  layout.rows.erase(layout.rows.begin(), layout.rows.begin() + first);
}

}  // namespace tercet::table
