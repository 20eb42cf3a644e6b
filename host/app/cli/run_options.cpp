#include "host/app/cli/run_options.hpp"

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
  Settings& settings = request.settings;
  const Options chains = run.group("NUTS, ensemble and Gibbs");
  chains.number("--chains", settings.chains, 1, 1 << 20, "Chains, or independent ensembles");
  chains.number("--warmup", settings.warmup, 30, 10'000'000, "Warm-up draws or steps");
  chains.number("--draws", settings.draws, 10, 100'000'000,
                "Draws kept per chain or walker, in place of --ess");
  chains.choice<MetricKind>("--metric", settings.metric, {metric_names.begin(), metric_names.end()},
                            "NUTS (default: whichever mixes better)");
  chains.number("--target-accept", settings.target_accept, 0.1, 0.9999,
                "NUTS (default 0.8, raised on divergences)");
  chains.number("--max-depth", settings.max_depth, 1, NutsJob::deepest,
                "NUTS tree depth (default 10)");
  chains.path("--start-from", request.start_from, "DIR",
              "NUTS: start in a mode of this earlier run");
  chains.number("--mode", request.mode, 1, 1 << 20, "Which mode, by falling weight (default 1)");
  chains.number("--walkers", settings.walkers, 4, EnsembleJob::max_walkers,
                "Of each ensemble (default 32)");
  chains.choice<bool>("--tempering", settings.tempering, {"off", "on"},
                      "Ensemble (default: where needed)");
  const Options nested = run.group("Nested sampling");
  nested.number("--live-points", settings.live_points, 50, 200'000, "Default 2000");
  nested.number("--walk-steps", settings.walk_steps, 4, 100'000, "Moves per new point");
  nested.number("--dlogz", settings.dlogz, 1e-12, 1.0,
                "Stop when ln Z can rise by less (default 0.01)");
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
  run.choice<Sampler>("--sampler", settings.sampler, {sampler_names.begin(), sampler_names.end()},
                      "Default auto");
  run.flag("--classic", settings.classic, "The textbook algorithm and settings");
  run.choice<bool>("--frugal", settings.frugal, {"off", "on"},
                   "Spend time to save likelihood calls");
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
  run.text("--compile-flags", model.compile_flags,
           "For a model's header, such as --compile-flags='-lgsl'");
  add_machine_options(run, request);
  add_table_options(run.group("Tables"), model.reading);
  add_linear_options(run.group("Linear models"), model.linear);
  add_sampler_options(run, request);
}

}  // namespace tercet
