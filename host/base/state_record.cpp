#include "host/base/state_record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/base/input_error.hpp"

namespace tercet {
namespace {

[[noreturn]] void refuse_field(std::string_view name) {
  throw InputError(
      fmt::format("the checkpoint's '{}' is missing or does not fit this run. Resume it with the "
                  "version of Tercet that wrote it, or start again with --overwrite.",
                  name));
}

// Keeps the memory, since the next snapshot will be much the same.
void empty_all(Record& record) {
  record.integers.clear();
  record.reals.clear();
  record.text.clear();
  for (Record& part : record.parts) empty_all(part);
}

void rewind_all(Record& record) {
  record.next_integer = record.next_real = record.next_letter = 0;
  for (Record& part : record.parts) rewind_all(part);
}

std::size_t count_values(const Record& record) {
  std::size_t count = record.integers.size() + record.reals.size() + record.text.size();
  for (const Record& part : record.parts) count += count_values(part);
  return count;
}

}  // namespace

Record* Record::find(std::string_view part) {
  const auto found = std::ranges::find(parts, part, &Record::name);
  return found == parts.end() ? nullptr : &*found;
}

Record& Record::find_or_add(std::string_view part) {
  Record* found = find(part);
  return found != nullptr ? *found : parts.emplace_back(Record{std::string(part)});
}

Fields Fields::storing(Record& record) {
  empty_all(record);
  return {record, false};
}

Fields Fields::restoring(Record& record) {
  rewind_all(record);
  return {record, true};
}

void Fields::require(bool consistent) const {
  if (restores_ && !consistent) refuse_field(record_.name);
}

Fields Fields::part(std::string_view name) {
  const std::size_t guess = next_part_++;
  if (guess < record_.parts.size() && record_.parts[guess].name == name)
    return {record_.parts[guess], restores_};
  if (!has(name)) refuse_field(name);
  return {record_.find_or_add(name), restores_};
}

i64 Fields::integer(i64 value) {
  if (!restores_) return record_.integers.emplace_back(value);
  require(record_.next_integer < record_.integers.size());
  return record_.integers[record_.next_integer++];
}

std::size_t Fields::length(std::size_t value) {
  const auto stored = static_cast<std::size_t>(integer(static_cast<i64>(value)));
  require(!restores_ || stored <= count_values(record_));
  return stored;
}

void Fields::reals(std::span<double> values) {
  if (!restores_) {
    record_.reals.insert(record_.reals.end(), values.begin(), values.end());
    return;
  }
  require(values.size() <= record_.reals.size() - record_.next_real);
  std::copy_n(record_.reals.begin() + record_.next_real, values.size(), values.begin());
  record_.next_real += values.size();
}

std::size_t Fields::choose(std::size_t index, std::span<const std::string_view> names) {
  std::string name(names[index]);
  visit(name);
  index = std::ranges::find(names, name) - names.begin();
  require(index < names.size());
  return index;
}

void Fields::visit(std::string& field) {
  const std::size_t size = length(field.size());
  if (!restores_) {
    record_.text += field;
    return;
  }
  require(size <= record_.text.size() - record_.next_letter);
  field = record_.text.substr(record_.next_letter, size);
  record_.next_letter += size;
}

// It is stored as a vector is.
void Fields::visit(Buffer<double>& field) {
  const std::size_t size = length(field.size());
  std::vector<double>& reals = record_.reals;
  if (!restores_) {
    reals.resize(reals.size() + size);
    return download<double>(field.device(), field.data(), std::span(reals).last(size));
  }
  require(size <= reals.size() - record_.next_real);
  field.assign(std::span(reals).subspan(record_.next_real, size));
  record_.next_real += size;
}

void Fields::visit(std::span<double> field) {
  require(length(field.size()) == field.size());
  reals(field);
}

}  // namespace tercet
