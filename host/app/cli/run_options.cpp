#include "host/app/cli/run_options.hpp"
#include "host/samplers/registry.hpp"
#include "problems/built_in_model.hpp"

#include <fmt/format.h>

namespace tercet {
namespace {

void add_linear_options(const Options& group, linear::Options& options) {
  group.text("--response", options.response, "Its column (default y), or a .npy file");
  group.choice<linear::Family>("--family", options.family,
                               {linear::family_names.begin(), linear::family_names.end()},
                               "The priors (default: scaled from the data)");
  group.text("--predictors", options.predictors, "Columns, such as age,dose (default: all others)");
  group.text("--exclude", options.exclude, "Columns to leave out");
  group.text("--categorical", options.categorical, "Columns whose numbers are labels");
  group.flag("--no-intercept", options.no_intercept, "Fit no intercept");
  group.flag("--standardize", options.standardize,
             "Lasso: shrink the coefficients of predictors with sd 1");
  group.flag("--unshrunk-intercept", options.unshrunk_intercept,
             "Lasso: give the intercept a wide normal prior");
  group.flag("--no-standardize", options.no_standardize,
             "Horseshoe: take the predictors as they are");
  group.flag("--shrunk-intercept", options.shrunk_intercept, "Horseshoe: shrink the intercept too");
  group.number("--draw-memory", options.draw_megabytes, 0.01, 2048.0,
               "MiB for the kept draws, which are thinned to fit");
}

void add_table_options(const Options& group, table::Options& options) {
  add_text_options(group, options);
  group.choice<bool>("--header", options.header, {"off", "on"},
                     "Whether the first row holds names");
  group.texts("--missing", options.missing,
              "A value that stands for no value, such as -999; or none");
  group.flag("--drop-missing", options.drop_missing, "Leave out rows with a missing value");
  group.text("--summary-rows", options.summary_rows,
             "Lines of sums or means to leave out, such as 62-64; or none");
}

void add_sampler_options(const Options& run, RunRequest& request) {
  const Options group = run.group("Options of single samplers");
  for (const SamplerOption& option : sampler_options()) {
    std::string name = "--" + option.name;
    std::ranges::replace(name, '_', '-');
    const auto set = [&settings = request.settings, set = option.set](double value) {
      set(settings, value);
    };
    if (option.choices.empty()) {
      group.number(name, set, option.least, option.most, option.is_whole, option.help);
    } else {
      group.choose(name, option.choices, set, option.help);
    }
  }
  group.path("--start-from", request.start_from, "DIR",
             "NUTS: start in a mode of this earlier run");
  group.number("--mode", request.mode, 1, 1 << 20, "Which mode, by falling weight (default 1)");
}

}  // namespace

void add_text_options(const Options& group, table::Options& options) {
  group.text("--encoding", options.encoding, "Of the text, such as windows-1252 (default UTF-8)");
  group.choice<table::DecimalMark>("--decimal", options.decimal, {"point", "comma"},
                                   "The decimal mark; the other may group thousands");
  group.choice<table::HashRows>("--hash-rows", options.hash_rows, {"comments", "data"},
                                "What rows that start like #B are");
}

void add_machine_options(const Options& command, RunRequest& request) {
  command.choice<DeviceChoice>("--device", request.device, {"auto", "cpu", "cuda", "simulated"},
                               "The processor");
  command.number("--threads", request.threads, 1, 1024, "CPU threads (default: all cores)");
}

void add_seed_and_ess(const Options& command, RunRequest& request, const std::string& seed_help) {
  command.number("--seed", request.seed, u64{0}, ~u64{0}, seed_help);
  command.number("--ess", request.settings.ess, 1.0, 1e12,
                 fmt::format("Run until every parameter has this ESS (default {})", default_ess));
}

void add_run_options(const Options& run, RunRequest& request) {
  ModelRequest& model = request.model;
  Settings& settings = request.settings;
  run.text("MODEL", model.model,
           fmt::format("{}, linear, or the path of a model's header",
                       fmt::join(models_or_all({}), ", ")));
  run.path(
      "--data", model.data_file, "FILE",
      "A table, or JSON for a header; - is standard input (default: the model's reference data)");
  run.text("--columns", model.columns, "Columns by name or number, such as z=2,mu=mb");
  run.texts("--where", model.where, "Keep matching rows, such as 'zHD>0.01'");
  run.path("--covariance", model.covariance_file, "FILE", "Supernovae: the total covariance");
  run.path("--systematics", model.systematics_file, "FILE",
           "Supernovae: a covariance to add to the squared errors");
  run.number("--harmonics", model.harmonics, 1, most_harmonics,
             "Sinusoid: terms of the Fourier series (default 1)");
  run.texts("--prior", model.priors, "'NAME=uniform(a,b)' and the like, or NAME=70 to fix a value");
  std::vector<std::string_view> samplers = {Sampler::automatic.name};
  for (const SamplerSpec& spec : all_samplers()) samplers.push_back(spec.sampler.name);
  run.choose(
      "--sampler", samplers,
      [&settings, samplers](int index) { settings.sampler = {samplers[index]}; }, "Default auto");
  run.flag("--classic", settings.classic, "The textbook algorithm and settings");
  run.choice<bool>("--frugal", settings.frugal, {"off", "on"},
                   "Spend time to save likelihood calls");
  run.texts("--init", settings.init,
            "Where chains and the search for modes start, such as a=1,b=0.5");
  add_seed_and_ess(run, request, "Default: a fresh one, which is printed");
  run.number("--log-z-err", settings.log_z_err, 1e-4, 100.0, "Run until ln Z is this precise too");
  run.number("--max-seconds", settings.max_seconds, 1e-3, 1e9,
             fmt::format("Stop after this long (default {})", default_max_seconds));
  run.number("--max-calls", settings.max_calls, u64{1}, u64{1} << 62,
             "Stop after about this many likelihood calls");
  run.path("--out", request.out, "DIR", "Save summary.json and draws.csv there");
  run.flag("--overwrite", request.overwrite, "Replace the run that is in DIR");
  run.flag("--resume", request.resume, "Continue the run that is in DIR, if there is one");
  run.number("--checkpoint-seconds", request.checkpoint_seconds, 0.0, 1e9,
             "Time between checkpoints in DIR (default 5, or more for large ones)");
  run.flag("--pointwise", request.pointwise, "Also save each observation's log likelihood");
  run.texts("--label", request.labels, "For figures, tables and exports, such as 'Om=$\\Omega_m$'");
  run.text("--compile-flags", model.compile_flags,
           "For a model's header, such as --compile-flags='-lgsl'");
  add_machine_options(run, request);
  add_table_options(run.group("Tables"), model.reading);
  add_linear_options(run.group("Linear models"), model.linear);
  add_sampler_options(run, request);
}

}  // namespace tercet
