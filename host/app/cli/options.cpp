#include "host/app/cli/options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

namespace tercet {

Options Options::group(const std::string& title) const {
  return Options(*app_.add_option_group(title));
}

void Options::flag(const std::string& name, bool& field, const std::string& help) const {
  app_.add_flag(name, field, help);
}

void Options::text(const std::string& name, std::string& field, const std::string& help) const {
  app_.add_option(name, field, help)->required(!name.starts_with('-'));
}

void Options::texts(const std::string& name, std::vector<std::string>& field,
                    const std::string& help, int fewest) const {
  CLI::Option& option = *app_.add_option(name, field, help);
  if (name.starts_with('-')) option.allow_extra_args(false);
  if (fewest > 0) option.required()->expected(fewest, 1'000'000);
}

void Options::paths(const std::string& name, std::vector<std::string>& field,
                    const std::string& help) const {
  app_.add_option(name, field, help)->type_name("FILE");
}

void Options::path(const std::string& name, std::string& field, const std::string& type,
                   const std::string& help) const {
  const auto parse = [=, &field](const std::string& text) {
    if (text.empty()) throw InputError(fmt::format("{} is empty. Give a path.", name));
    field = text;
  };
  parsed(name, type, parse, help);
}

void Options::parsed(const std::string& name, const std::string& type,
                     const std::function<void(const std::string&)>& parse,
                     const std::string& help) const {
  app_.add_option_function<std::string>(name, parse, help)->type_name(type);
}

// CLI11's own conversions read 010 as octal, refuse 1e5 for a count, and let NaN pass a range.
long double Options::parse_number(const std::string& text, bool whole) {
  long double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return NAN;
  if (!whole) return static_cast<double>(value);
  return value == std::floor(value) ? value : NAN;
}

void Options::number(const std::string& name, const std::function<void(long double)>& store,
                     long double least, long double most, bool whole,
                     const std::string& help) const {
  const auto parse = [=](const std::string& text) {
    const long double value = parse_number(text, whole);
    if (value >= least && value <= most) return store(value);
    throw InputError(whole ? fmt::format("{} {}: give a whole number from {:.0f} to {:.0f}.", name,
                                         text, least, most)
                           : fmt::format("{} {}: give a number from {} to {}.", name, text,
                                         static_cast<double>(least), static_cast<double>(most)));
  };
  parsed(name, "N", parse, help);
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

int dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  CLI::App app("Bayesian samplers on SIMD lanes and CUDA, scored against exact answers", "tercet");
  app.set_version_flag("--version", "tercet " TERCET_VERSION);
  app.require_subcommand(0, 1);
  for (const Command& command : commands)
    command.declare(Options(*app.add_subcommand(command.name, command.help)));
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    const std::vector<CLI::App*> used = app.get_subcommands();
    throw InputError(fmt::format("{}. See tercet {}--help.", error.what(),
                                 used.empty() ? "" : used[0]->get_name() + " "));
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run(std::span(words).subspan(1));
  }
  fmt::print(stderr, "{}", app.help());
  return exit_bad_input;
}

void parse_options(const std::function<void(const Options&)>& declare,
                   const std::vector<std::string>& words) {
  CLI::App app;
  app.set_help_flag();
  declare(Options(app));
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}.", error.what()));
  }
}

std::map<std::string, std::string> list_options(
    const std::function<void(const Options&)>& declare) {
  CLI::App app;
  app.set_help_flag();
  declare(Options(app));
  std::map<std::string, std::string> types;
  for (std::vector<const CLI::App*> groups = {&app}; !groups.empty();) {
    const CLI::App* group = groups.back();
    groups.pop_back();
    for (const CLI::App* inner : group->get_subcommands({})) groups.push_back(inner);
    for (const CLI::Option* option : group->get_options()) {
      for (const std::string& name : option->get_lnames())
        types[name] = option->get_expected_min() == 0 ? "" : option->get_type_name();
    }
  }
  return types;
}

}  // namespace tercet
