// Commands and their options, as data. The command line gives an option text, and Python a value of
// its own type.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "host/base/input_error.hpp"
#include "kernels/portable.hpp"

namespace tercet {

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_unreliable = 3;

using OptionValue = std::variant<bool, u64, double, std::string>;

struct Option {
  enum class Count { none, one, repeated, several };

  std::string name;
  std::string group;
  std::string type;  // As --help shows it: N, FILE, a|b|c and so on. Empty for a flag.
  std::string help;
  Count count;
  int fewest;
  std::function<void(const OptionValue&)> store;  // Throws InputError.
};

// A name without dashes is positional. The fields must outlive the parsing.
class Options {
 public:
  explicit Options(std::vector<Option>& list, std::string group = "")
      : list_(list), group_(std::move(group)) {}

  Options group(const std::string& title) const { return Options(list_, title); }
  void flag(const std::string& name, bool& field, const std::string& help) const;
  // Required if it is positional.
  void text(const std::string& name, std::string& field, const std::string& help) const;
  // Repeatable or, if it is positional, at least `fewest`.
  void texts(const std::string& name, std::vector<std::string>& field, const std::string& help,
             int fewest = 0) const;
  // One or more after the option, as from a shell's wildcard.
  void paths(const std::string& name, std::vector<std::string>& field,
             const std::string& help) const;
  // An empty path, as from an unset shell variable, must not pass for an option left out.
  void path(const std::string& name, std::string& field, const std::string& type,
            const std::string& help) const;
  void parsed(const std::string& name, const std::string& type,
              const std::function<void(const std::string&)>& parse, const std::string& help) const;

  void number(const std::string& name, const std::function<void(long double)>& store,
              long double least, long double most, bool whole, const std::string& help) const;
  void choose(const std::string& name, const std::vector<std::string_view>& names,
              const std::function<void(int)>& store, const std::string& help) const;

  template <class Number, class Field>
  void number(const std::string& name, Field& field, Number least, Number most,
              const std::string& help) const {
    number(
        name, [&field](long double value) { field = static_cast<Number>(value); }, least, most,
        std::is_integral_v<Number>, help);
  }

  // The names are in the order of the enumeration.
  template <class Enum, class Field>
  void choice(const std::string& name, Field& field, const std::vector<std::string_view>& names,
              const std::string& help) const {
    choose(
        name, names, [&field](int index) { field = static_cast<Enum>(index); }, help);
  }

 private:
  std::vector<Option>& list_;
  std::string group_;
};

struct Command {
  std::string name;
  std::string help;
  std::function<void(const Options&)> declare;
  // Given the words after the command's name.
  std::function<int(std::span<const std::string> words)> run;
};

// `Arguments` has the members declare(options) and run(), and may have the field `words`.
template <class Arguments>
Command make_command(std::string name, std::string help) {
  auto arguments = std::make_shared<Arguments>();
  return {std::move(name), std::move(help),
          [arguments](const Options& options) { arguments->declare(options); },
          [arguments]([[maybe_unused]] std::span<const std::string> words) {
            if constexpr (requires { arguments->words; })
              arguments->words.assign(words.begin(), words.end());
            return arguments->run();
          }};
}

// Runs the command that the words name. Throws InputError.
int dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words);

// Fills the fields of one command's options. Throws InputError.
void parse_options(const std::function<void(const Options&)>& declare,
                   const std::vector<std::string>& words);

// The same from values, by the options' names. Returns the words that say the same.
std::vector<std::string> set_options(std::span<const Option> options,
                                     const std::map<std::string, std::vector<OptionValue>>& values);

}  // namespace tercet
