// Parses the command line, and turns errors into messages and exit statuses.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "host/cli/commands.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

// CLI11's own conversions read 010 as octal, refuse 1e5 for a count, and let NaN pass a range.
template <class Number, class Field>
void add_number(CLI::App& command, const std::string& name, Field& field, Number least, Number most,
                const std::string& help) {
  const auto parse = [=, &field](const std::string& text) {
    constexpr bool whole = std::is_integral_v<Number>;
    long double value = 0;  // It holds any 64-bit seed exactly.
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (!whole) value = static_cast<double>(value);
    if (error != std::errc() || end != text.data() + text.size() ||
        !(value >= least && value <= most) || (whole && value != std::floor(value))) {
      throw InputError(fmt::format("{} {}: give a {}number from {} to {}.", name, text,
                                   whole ? "whole " : "", least, most));
    }
    field = static_cast<Number>(value);
  };
  command.add_option_function<std::string>(name, parse, help)->type_name("N");
}

// The names are in the order of the enumeration.
template <class Enum, class Field>
void add_choice(CLI::App& command, const std::string& name, Field& field,
                const std::vector<std::string_view>& names, const std::string& help) {
  const auto parse = [=, &field](const std::string& text) {
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) {
      throw InputError(fmt::format("{} {}: choose one of {}.", name, text, fmt::join(names, ", ")));
    }
    field = static_cast<Enum>(found - names.begin());
  };
  command.add_option_function<std::string>(name, parse, help)
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

// An empty path, as from an unset shell variable, must not pass for an option left out.
void add_path(CLI::App& command, const std::string& name, std::string& field,
              const std::string& type, const std::string& help) {
  const auto parse = [=, &field](const std::string& text) {
    if (text.empty()) throw InputError(fmt::format("{} is empty. Give a path.", name));
    field = text;
  };
  command.add_option_function<std::string>(name, parse, help)->type_name(type);
}

void add_machine_options(CLI::App& command, Arguments& arguments) {
  add_choice<Device>(command, "--device", arguments.device, {"auto", "cpu", "cuda"},
                     "The processor");
  add_number(command, "--threads", arguments.threads, 1, 1024, "CPU threads (default: all cores)");
}

void add_seed_and_ess(CLI::App& command, Arguments& arguments, const std::string& seed_help) {
  add_number(command, "--seed", arguments.seed, u64{0}, ~u64{0}, seed_help);
  add_number(command, "--ess", arguments.settings.ess, 1.0, 1e8,
             fmt::format("Run until every parameter has this ESS (default {})", default_ess));
}

void add_sampler_options(CLI::App& run, Arguments& arguments) {
  Settings& settings = arguments.settings;
  CLI::App& chains = *run.add_option_group("NUTS and ensemble");
  add_number(chains, "--chains", settings.chains, 1, 1 << 20, "Chains, or independent ensembles");
  add_number(chains, "--warmup", settings.warmup, 30, 10'000'000, "Warm-up draws or steps");
  add_number(chains, "--draws", settings.draws, 10, 100'000'000,
             "Draws kept per chain or walker, in place of --ess");
  add_choice<MetricKind>(chains, "--metric", settings.metric,
                         {metric_names.begin(), metric_names.end()},
                         "NUTS (default: whichever mixes better)");
  add_number(chains, "--target-accept", settings.target_accept, 0.1, 0.9999,
             "NUTS (default 0.8, raised on divergences)");
  add_number(chains, "--max-depth", settings.max_depth, 1, NutsJob::deepest,
             "NUTS tree depth (default 10)");
  add_path(chains, "--start-from", arguments.start_from, "DIR",
           "NUTS: start in a mode of this earlier run");
  add_number(chains, "--mode", arguments.mode, 1, 1 << 20,
             "Which mode, by falling weight (default 1)");
  add_number(chains, "--walkers", settings.walkers, 4, EnsembleJob::max_walkers,
             "Of each ensemble (default 32)");
  add_choice<bool>(chains, "--tempering", settings.tempering, {"off", "on"},
                   "Ensemble (default: where needed)");
  CLI::App& nested = *run.add_option_group("Nested sampling");
  add_number(nested, "--live-points", settings.live_points, 50, 200'000, "Default 2000");
  add_number(nested, "--walk-steps", settings.walk_steps, 4, 100'000, "Moves per new point");
  add_number(nested, "--dlogz", settings.dlogz, 1e-12, 1.0,
             "Stop when ln Z can rise by less (default 0.01)");
}

void add_run_options(CLI::App& run, Arguments& arguments) {
  ModelRequest& request = arguments.request;
  Settings& settings = arguments.settings;
  run.add_option(
         "MODEL", request.model,
         fmt::format("{}, or the path of a model's header", fmt::join(models_or_all({}), ", ")))
      ->required();
  add_path(run, "--data", request.data_file, "FILE",
           "A table, or JSON for a header (default: the model's reference data)");
  run.add_option("--columns", request.columns, "Columns by name or number, such as z=2,mu=mb");
  run.add_option("--where", request.where, "Keep matching rows, such as 'zHD>0.01'")
      ->allow_extra_args(false);
  add_path(run, "--covariance", request.covariance_file, "FILE",
           "Supernovae: the total covariance");
  add_path(run, "--systematics", request.systematics_file, "FILE",
           "Supernovae: a covariance to add to the squared errors");
  add_number(run, "--harmonics", request.harmonics, 1, most_harmonics,
             "Sinusoid: terms of the Fourier series (default 1)");
  run.add_option("--prior", request.priors,
                 "'NAME=uniform(a,b)' and the like, or NAME=70 to fix a value")
      ->allow_extra_args(false);
  add_choice<Sampler>(run, "--sampler", settings.sampler,
                      {sampler_names.begin(), sampler_names.end()}, "Default auto");
  run.add_flag("--classic", settings.classic, "The textbook algorithm and settings");
  add_seed_and_ess(run, arguments, "Default: a fresh one, which is printed");
  add_number(run, "--log-z-err", settings.log_z_err, 1e-4, 100.0,
             "Run until ln Z is this precise too");
  add_number(run, "--max-seconds", settings.max_seconds, 1e-3, 1e9,
             fmt::format("Stop after this long (default {})", default_max_seconds));
  add_number(run, "--max-calls", settings.max_calls, u64{1}, u64{1} << 62,
             "Stop after about this many likelihood calls");
  add_path(run, "--out", arguments.out, "DIR", "Save summary.json and draws.csv there");
  run.add_flag("--overwrite", arguments.overwrite, "Replace the run that is in DIR");
  run.add_flag("--pointwise", arguments.pointwise, "Also save each observation's log likelihood");
  run.add_option("--compile-flags", request.compile_flags,
                 "For a model's header, such as --compile-flags='-lgsl'");
  add_machine_options(run, arguments);
  add_sampler_options(run, arguments);
}

int dispatch(int argc, char** argv) {
  CLI::App app("Bayesian samplers on SIMD lanes and CUDA, scored against exact answers", "tercet");
  app.set_version_flag("--version", "tercet " TERCET_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;
  int (*chosen)(const Arguments&) = nullptr;
  const auto add_command = [&](const char* name, int (*function)(const Arguments&),
                               const char* help) -> CLI::App& {
    CLI::App& command =
        *app.add_subcommand(name, help)->callback([&chosen, function] { chosen = function; });
    command.add_flag("--json", arguments.json, "Print JSON");
    return command;
  };

  add_run_options(add_command("run", run_command, "Sample one posterior"), arguments);

  CLI::App& compare =
      add_command("compare", compare_command, "Score every sampler against the exact answer");
  compare.add_option("MODEL", arguments.models, "Default: all");
  add_number(compare, "--seeds", arguments.seeds, 1, 100'000, "Runs of each sampler (default 5)");
  add_seed_and_ess(compare, arguments, "The first seed (default 1)");
  add_machine_options(compare, arguments);

  CLI::App& diagnose =
      add_command("diagnose", diagnose_command, "R-hat, ESS and MCSE for a table of draws");
  diagnose.add_option("FILE", arguments.draws_file, "With the columns chain and draw")->required();

  CLI::App& bayes =
      add_command("bayes", bayes_command, "Bayes factors between saved runs on the same data");
  bayes.add_option("DIR", arguments.folders, "Two or more; each is set against the first")
      ->required()
      ->expected(2, 10000);

  CLI::App& bench =
      add_command("bench", bench_command, "Evaluations per second against batch size");
  bench.add_option("MODEL", arguments.models, "Default: all");
  add_number(bench, "--max-batch", arguments.max_batch, 1, 10'000'000, "Default 1000000");
  add_machine_options(bench, arguments);

  add_command("devices", devices_command, "List the processors found");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    const std::vector<CLI::App*> used = app.get_subcommands();
    throw InputError(fmt::format("{}. See tercet {}--help.", error.what(),
                                 used.empty() ? "" : used[0]->get_name() + " "));
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return exit_bad_input;
  }
  const int status = chosen(arguments);
  if (std::fflush(stdout) != 0) throw std::runtime_error("could not write to standard output.");
  return status;
}

}  // namespace
}  // namespace tercet

int main(int argc, char** argv) {
  try {
    return tercet::dispatch(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tercet: %s\n", error.what());
    const bool bad_input = dynamic_cast<const tercet::InputError*>(&error) != nullptr;
    return bad_input ? tercet::exit_bad_input : tercet::exit_failure;
  }
}
