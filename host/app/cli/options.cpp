#include "host/app/cli/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/base/refuse.hpp"

namespace tercet {
namespace {

using enum Option::Count;

std::string text_of(const OptionValue& value) {
  if (const bool* truth = std::get_if<bool>(&value)) return *truth ? "on" : "off";
  return std::visit([](const auto& held) { return fmt::to_string(held); }, value);
}

// NaN if it is none. A long double holds any 64-bit seed exactly.
long double number_of(const OptionValue& value) {
  if (const u64* whole = std::get_if<u64>(&value)) return *whole;
  if (const double* real = std::get_if<double>(&value)) return *real;
  const std::string text = text_of(value);
  long double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? number : NAN;
}

}  // namespace

void Options::flag(const std::string& name, bool& field, const std::string& help) const {
  const auto store = [=, &field](const OptionValue& value) {
    const std::string text = text_of(value);
    field = text == "on" || text == "1";
    if (!field && text != "off" && text != "0")
      refuse("{}: give true or false, not {}.", name, text);
  };
  list_.push_back({name, group_, "", help, none, 0, store});
}

void Options::text(const std::string& name, std::string& field, const std::string& help) const {
  parsed(
      name, "TEXT", [&field](const std::string& text) { field = text; }, help);
  list_.back().fewest = name.starts_with('-') ? 0 : 1;
}

void Options::texts(const std::string& name, std::vector<std::string>& field,
                    const std::string& help, int fewest) const {
  list_.push_back({name, group_, "TEXT", help, name.starts_with('-') ? repeated : several, fewest,
                   [&field](const OptionValue& value) { field.push_back(text_of(value)); }});
}

void Options::paths(const std::string& name, std::vector<std::string>& field,
                    const std::string& help) const {
  texts(name, field, help);
  list_.back().type = "FILE";
  list_.back().count = several;
}

void Options::path(const std::string& name, std::string& field, const std::string& type,
                   const std::string& help) const {
  const auto parse = [=, &field](const std::string& text) {
    if (text.empty()) refuse("{} is empty. Give a path.", name);
    field = text;
  };
  parsed(name, type, parse, help);
}

void Options::parsed(const std::string& name, const std::string& type,
                     const std::function<void(const std::string&)>& parse,
                     const std::string& help) const {
  list_.push_back(
      {name, group_, type, help, one, 0, [=](const OptionValue& value) { parse(text_of(value)); }});
}

void Options::number(const std::string& name, const std::function<void(long double)>& store,
                     long double least, long double most, bool whole,
                     const std::string& help) const {
  const auto check = [=](const OptionValue& value) {
    const long double number = whole ? number_of(value) : static_cast<double>(number_of(value));
    if (number >= least && number <= most && (!whole || number == std::floor(number)))
      return store(number);
    if (whole)
      refuse("{} {}: give a whole number from {:.0f} to {:.0f}.", name, text_of(value), least,
             most);
    refuse("{} {}: give a number from {} to {}.", name, text_of(value), static_cast<double>(least),
           static_cast<double>(most));
  };
  list_.push_back({name, group_, "N", help, one, 0, check});
}

void Options::choose(const std::string& name, const std::vector<std::string_view>& names,
                     const std::function<void(int)>& store, const std::string& help) const {
  const auto parse = [=](const std::string& text) {
    const auto found = std::ranges::find(names, text);
    if (found == names.end())
      throw InputError(fmt::format("{} {}: choose one of {}.", name, text, fmt::join(names, ", ")));
    store(static_cast<int>(found - names.begin()));
  };
  parsed(name, fmt::format("{}", fmt::join(names, "|")), parse, help);
}

std::vector<std::string> set_options(
    std::span<const Option> options,
    const std::map<std::string, std::vector<OptionValue>>& values) {
  std::vector<std::string> words;
  for (const Option& option : options) {
    const auto given = values.find(option.name);
    if (given == values.end()) continue;
    if (given->second.size() > 1 && option.count != repeated)
      refuse("{}: give one value.", option.name);
    for (const OptionValue& value : given->second) {
      option.store(value);
      const std::string text = text_of(value);
      if (!text.empty())
        words.push_back(option.name.starts_with('-') ? option.name + '=' + text : text);
    }
  }
  return words;
}

}  // namespace tercet
