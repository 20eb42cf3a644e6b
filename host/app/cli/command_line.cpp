// Options from the words of a command. Only this file includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "host/app/cli/options.hpp"

namespace tercet {
namespace {

// Values stay text here: CLI11 would read 010 as octal, refuse 1e5 for a count, and let NaN pass.
void declare_to(CLI::App& app, const std::function<void(const Options&)>& declare) {
  std::vector<Option> options;
  declare(Options(options));
  std::map<std::string, CLI::App*> groups = {{"", &app}};
  for (const Option& option : options) {
    if (!groups.contains(option.group)) groups[option.group] = app.add_option_group(option.group);
    CLI::App& group = *groups[option.group];
    const auto store = option.store;
    if (option.count == Option::Count::none) {
      group.add_flag_function(
          option.name, [=](std::int64_t count) { store(count > 0); }, option.help);
      continue;
    }
    const auto store_all = [=](const std::vector<std::string>& texts) {
      std::ranges::for_each(texts, store);
    };
    CLI::Option* added =
        option.count == Option::Count::one
            ? group.add_option_function<std::string>(option.name, store, option.help)
            : group.add_option_function<std::vector<std::string>>(option.name, store_all,
                                                                  option.help);
    added->type_name(option.type)->required(option.fewest > 0);
    if (option.count == Option::Count::repeated) added->allow_extra_args(false);
    if (option.fewest > 1) added->expected(option.fewest, 1'000'000);
  }
}

}  // namespace

int dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  CLI::App app("Bayesian samplers on SIMD lanes and CUDA, scored against exact answers", "tercet");
  app.set_version_flag("--version", "tercet " TERCET_VERSION);
  app.require_subcommand(0, 1);
  for (const Command& command : commands)
    declare_to(*app.add_subcommand(command.name, command.help), command.declare);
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
  declare_to(app, declare);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}.", error.what()));
  }
}

}  // namespace tercet
