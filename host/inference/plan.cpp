#include "host/inference/plan.hpp"

#include "host/base/refuse.hpp"
#include "host/inference/mapping.hpp"
#include "host/inference/search/search.hpp"
#include "host/models/linear/regression.hpp"
#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/grid/run.hpp"
#include "host/samplers/grid/scan.hpp"
#include "host/samplers/hamiltonian/run.hpp"
#include "host/samplers/nested/run.hpp"

namespace tercet {
namespace {

// With more parameters, annealing needs fewer calls than walkers do.
constexpr int most_walker_parameters = 40;
// With so many numbers in the data, a call takes tens of microseconds and nested sampling seconds.
constexpr double least_frugal_data = 1e5;
// Nested sampling needs no gradient and no shape, so where it is this quick it serves a posterior
// without the one or with several modes.
constexpr double most_nested_seconds = 1.5;
// Up to this variance of the log weights, draws from the Laplace approximation are nearly even.
constexpr double most_normal_misfit = 1;
// Up to this one, a fitted reference takes fewer calls than NUTS does.
constexpr double most_frugal_misfit = 30;
// NUTS diverges in a funnel. Up to this size, SMC from the start is sooner than SMC after it.
constexpr int most_funnel_parameters = 32;

struct Choice {
  Sampler sampler;  // If automatic, NUTS or HMC.
  std::string reason;
};

// Not for a period search, which needs the scan, nor for a user who has given any of nested
// sampling's own options.
bool saves_calls(const Target& target, const Settings& settings) {
  const bool is_costly = settings.sampler == Sampler::automatic &&
                         target.data_size >= least_frugal_data && !target.smooth;
  return settings.frugal.value_or(is_costly) && target.has_evidence() && target.scanned() < 0 &&
         !settings.classic && !settings.live_points && !settings.walk_steps && !settings.dlogz;
}

// Each nat of information takes about 1,400 walks.
bool is_quick_to_map(const Target& target, const ModeSearch& search) {
  const double dim = target.dim();
  const double calls_per_walk = dim <= 5 ? 3 * dim : 11 * dim;
  const double calls = 64000 + 1400 * (search.information + 0.5 * dim + 5) * calls_per_walk;
  return target.is_proper() && search.finite_share > 1e-3 &&
         calls * (target.nominal_seconds(false) + 1e-9 * dim * dim) < most_nested_seconds;
}

// The plan of `auto` for what no grid can integrate, by what the search for modes has shown.
Choice choose(const Target& target, const Settings& settings, const ModeSearch* search) {
  if (target.scanned() >= 0) return {Sampler::nested, "a scan can then add every peak"};
  if (search == nullptr)
    return {Sampler::automatic, fmt::format("{} parameters are too many to search", target.dim())};
  if (!target.has_evidence() && !target.has_gradient && target.dim() <= most_walker_parameters)
    return {Sampler::ensemble,
            "there is no gradient, and no proper prior from which to compute an evidence"};
  if (saves_calls(target, settings) &&
      (!target.has_gradient || search->candidates[0].misfit < most_frugal_misfit))
    return {Sampler::smc, "with it a slow likelihood needs fewer calls"};
  const bool is_small = !saves_calls(target, settings) && is_quick_to_map(target, *search);
  if (is_small && (!target.has_gradient || search->modes > 1))
    return {Sampler::nested, "it can map this whole prior quickly, whatever the posterior's shape"};
  if (!target.has_gradient)
    return {Sampler::smc, "there is no gradient, and the prior is too large to map"};
  if (settings.log_z_err) return {Sampler::smc, "it can go on until ln Z is as precise as asked"};
  if (!target.has_evidence())
    return {Sampler::automatic, "a prior is improper, so there is no evidence to compute"};
  if (search->modes > 1 || search->has_floor)
    return {Sampler::smc, "the posterior may have several modes"};
  if (search->candidates[0].is_in_bulk && target.dim() <= most_funnel_parameters)
    return {Sampler::smc, "the posterior's peak is not where its mass is, as in a funnel"};
  // Only HMC can go far beyond the draws that memory holds.
  if (search->candidates[0].misfit < most_normal_misfit &&
      settings.ess_target() * target.values_per_draw() < 1 << 25)
    return {Sampler::smc, "the posterior is nearly normal"};
  if (is_small) return {Sampler::smc, "the search found one mode, which it maps in few calls"};
  return {Sampler::automatic, "the search found one mode, and the prior is too large to map"};
}

// In a period search, the grid's scan adds a component at each peak, and then checks the answer.
Result run_nested_with_scan(RunContext& context) {
  Scan scan;
  Result result = run_nested(context, [&] { return (scan = scan_for_peaks(context)).peaks; });
  result.findings.insert(result.findings.end(), scan.findings.begin(), scan.findings.end());
  if (result.findings.empty()) result.findings = compare_with_scan(scan, context.target, result);
  return result;
}

std::string note_on_choice(Sampler chosen, const std::string& reason) {
  if (chosen == Sampler::hmc)
    return fmt::format("Chose HMC: {}. In warm-up it did better than NUTS.", reason);
  return fmt::format("Chose {}: {}.",
                     chosen == Sampler::nuts     ? "NUTS"
                     : chosen == Sampler::grid   ? "the grid"
                     : chosen == Sampler::smc    ? "SMC"
                     : chosen == Sampler::nested ? "nested sampling"
                                                 : "the ensemble sampler",
                     reason);
}

void prepare_search(RunContext& context, bool is_needed) {
  const Settings& settings = context.settings;
  const bool is_wanted = !settings.classic && !settings.start && context.target.scanned() < 0 &&
                         context.dim() <= most_checked_parameters;
  if (is_needed || is_wanted) context.mode_search = search_for_modes(context);
}

Result run_sampler(RunContext& context, Sampler sampler) {
  if (sampler == Sampler::automatic) return run_hamiltonian(context, sampler);
  if (sampler == Sampler::nested) return run_nested_with_scan(context);
  const SamplerSpec& spec = spec_of(sampler);
  if (spec.jumps_between_modes != nullptr && spec.jumps_between_modes(context.settings))
    context.jumps = map_posterior(context);
  Result result = spec.run(context);
  result.sampler = sampler;
  return result;
}

Result run_automatic(RunContext& context) {
  const auto with_note = [](Result result, const std::string& reason) {
    result.notes.insert(result.notes.begin(), note_on_choice(result.sampler, reason));
    return result;
  };
  std::string not_a_grid;
  if (context.target.smooth && context.target.is_proper() &&
      std::ssize(context.target.axes(Space::collapsed)) <= max_grid_dim &&
      !saves_calls(context.target, context.settings)) {
    try {
      return with_note(run_grid(context), "with so few parameters it is exact and sees every mode");
    } catch (const GridRefusal& refusal) {
      not_a_grid = fmt::format(". The grid would not do: {}", refusal.what());
    }
  }
  prepare_search(context, false);
  const Choice choice = choose(context.target, context.settings, context.mode_search.get());
  context.has_successor = context.mode_search != nullptr;
  return with_note(run_sampler(context, choice.sampler), choice.reason + not_a_grid);
}

// A regression's own samplers come first, unless its priors or the options rule them out.
Sampler chosen_sampler(const Target& target, const Settings& settings) {
  const linear::Regression* model = target.regression;
  if (model != nullptr && settings.log_z_err && !model->is_proper())
    refuse("--log-z-err needs proper priors, and one is flat.");
  const Sampler implied = implied_sampler(settings);
  if (model == nullptr && implied != Sampler::automatic && spec_of(implied).needs_regression)
    refuse("--sampler {} is for the model linear. Use --sampler auto.", implied.name);
  if (model == nullptr || settings.sampler != Sampler::automatic ||
      model->structure == linear::Structure::other)
    return implied;
  // The options that all chains share do not ask for NUTS here.
  Settings rest = settings;
  rest.chains = rest.warmup = rest.draws = std::nullopt;
  if (implied_sampler(rest) != Sampler::automatic ||
      (settings.log_z_err && !model->has_normal_priors()))
    return implied;
  return model->has_normal_priors() && implied == Sampler::automatic ? Sampler::direct
                                                                     : Sampler::gibbs;
}

}  // namespace

const SamplerSpec& expected_sampler(const Target& target, const Settings& settings) {
  const Sampler chosen = chosen_sampler(target, settings);
  if (chosen != Sampler::automatic) return spec_of(chosen);
  // The search has not run yet.
  constexpr int usual_nested_parameters = 12;
  if (saves_calls(target, settings)) return spec_of(Sampler::smc);
  if (target.is_proper() && target.dim() <= usual_nested_parameters)
    return spec_of(Sampler::nested);
  if (target.has_gradient) return spec_of(Sampler::nuts);
  return spec_of(target.has_evidence() ? Sampler::smc : Sampler::ensemble);
}

bool is_automatic(const Target& target, const Settings& settings) {
  return chosen_sampler(target, settings) == Sampler::automatic;
}

double expected_ess(const Target& target, const Settings& settings) {
  const auto own = expected_sampler(target, settings).ess_target;
  return own != nullptr ? own(target, settings) : settings.ess_target();
}

Result run_plan(RunContext& context) {
  const Sampler sampler = chosen_sampler(context.target, context.settings);
  if (sampler == Sampler::automatic) return run_automatic(context);
  if (sampler == Sampler::nested) require_proper(context.target, "--sampler nested");
  const bool is_frugal =
      sampler == Sampler::nested && saves_calls(context.target, context.settings);
  if (sampler == Sampler::smc && context.dim() > most_checked_parameters)
    refuse("--sampler smc takes up to {} parameters. Use --sampler nuts.", most_checked_parameters);
  const SamplerSpec& spec = spec_of(sampler);
  const bool is_exact = sampler == Sampler::grid && context.target.smooth;
  if (!spec.needs_regression && !is_exact)
    prepare_search(context, is_frugal || sampler == Sampler::smc);
  return run_sampler(context, is_frugal ? Sampler::smc : sampler);
}

}  // namespace tercet
