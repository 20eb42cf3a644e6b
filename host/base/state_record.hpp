// Named state, apart from any class's layout. Checkpoints hold it, so a name keeps its meaning in
// all later versions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "host/base/buffer.hpp"

namespace tercet {

// All values of one name. A list adds its length to the integers, and then its elements, so that a
// list of objects becomes a column for each of their fields.
struct Record {
  std::string name;
  std::vector<i64> integers = {};
  std::vector<double> reals = {};
  std::string text = {};
  std::vector<Record> parts = {};

  // How much has been read.
  std::size_t next_integer = 0;
  std::size_t next_real = 0;
  std::size_t next_letter = 0;

  Record* find(std::string_view part);
  Record& find_or_add(std::string_view part);
};

// One function both stores and restores an object:
//   void serialize(Fields& fields) { fields("round", round_); fields("points", points_); }
// A field is a number, a string, an optional, a vector, a span or Buffer of doubles, or an object
// with serialize(fields) as a member or serialize(fields, object) beside it.
class Fields {
 public:
  // Empties the record, to be filled.
  static Fields storing(Record& record);
  // What is missing from the record, or does not fit, throws InputError.
  static Fields restoring(Record& record);

  bool restores() const { return restores_; }
  // Whether the record has this field, which an earlier version may not have stored.
  bool has(std::string_view name) const { return !restores_ || record_.find(name) != nullptr; }

  template <class T>
  void operator()(std::string_view name, T&& field) {
    part(name).visit(field);
  }

  // Stored as its name. The names are in the order of the enumeration.
  template <class Enum>
  void operator()(std::string_view name, Enum& field, std::span<const std::string_view> names) {
    field = static_cast<Enum>(part(name).choose(static_cast<std::size_t>(field), names));
  }

  // Throws InputError unless the restored values are consistent.
  void require(bool consistent) const;

 private:
  Fields(Record& record, bool restores) : record_(record), restores_(restores) {}

  Fields part(std::string_view name);
  i64 integer(i64 value);
  std::size_t length(std::size_t value);
  void reals(std::span<double> values);
  std::size_t choose(std::size_t index, std::span<const std::string_view> names);

  void visit(double& field) { reals({&field, 1}); }
  void visit(std::string& field);
  void visit(std::span<double> field);

  template <class T>
  void visit(std::optional<T>& field) {
    if (integer(field.has_value()) == 0) return field.reset();
    visit(restores_ ? field.emplace() : *field);
  }

  void visit(Buffer<double>& field);

  template <class T>
  void visit(std::vector<T>& field) {
    field.resize(length(field.size()));
    if constexpr (std::is_same_v<T, double>) {
      reals(field);
    } else {
      for (T& element : field) visit(element);
    }
  }

  template <class T>
  void visit(T& field) {
    if constexpr (std::is_integral_v<T>) {
      field = static_cast<T>(integer(static_cast<i64>(field)));
    } else if constexpr (requires { field.serialize(*this); }) {
      field.serialize(*this);
    } else {
      serialize(*this, field);
    }
  }

  Record& record_;
  bool restores_;
  std::size_t next_part_ = 0;  // Fields come in the same order each time, so this is a good guess.
};

}  // namespace tercet
