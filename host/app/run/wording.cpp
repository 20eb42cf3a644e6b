#include "host/app/run/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/models/function/rounding.hpp"

namespace tercet {
namespace {

constexpr std::string_view other_model_advice =
    "Narrow the widest priors, or choose parameters in which the posterior is less bent and has no "
    "thin ridges.";

std::string place_of(const Finding& finding) {
  std::vector<std::string> parts(finding.words.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = fmt::format("{} = {:.6g}", finding.words[i], finding.figures[i]);
  return fmt::to_string(fmt::join(parts, ", "));
}

Wording peak_outside_range(double frequency, double low, double high) {
  const std::string rest = fmt::format(
      "the default range of f, {:g} to {:g}, fits better than any within it, so the period found "
      "may be its alias.",
      low, high);
  if (frequency < low) {
    return {
        "A trend or a wave below " + rest,
        fmt::format("Subtract the trend, or search lower with --prior 'f=loguniform({:g},{:g})'.",
                    low / 10, high)};
  }
  const double reach = std::min(frequency, high) / 2;
  return {fmt::format("A peak at f = {:.6g}, above {}", frequency, rest),
          fmt::format("Search there with --prior 'f=uniform({:.6g},{:.6g})'.", frequency - reach,
                      frequency + reach)};
}

Wording usual_wording(const Finding& finding) {
  const auto& [rule, name, value, limit, figures, words, remedy] = finding;
  const std::string longer = "Run longer chains.";
  const std::string nested = "Use --sampler nested.";
  const std::string automatic = "Use --sampler auto.";
  const std::string fewer_modes =
      "Narrow the priors, or put parameters that can be exchanged in order.";
  const std::string grid = "Use --sampler grid.";
  const std::string wider = fmt::format("Give a wider one with --prior '{}=...'.", name);
  switch (rule) {
    case Rule::call_limit:
      return {fmt::format("The run stopped at its limit of {:.0f} calls.", limit),
              "Raise --max-calls, or lower --ess."};
    case Rule::time_limit:
      return {fmt::format("The run stopped at its limit of {:g} seconds.", limit),
              "Raise --max-seconds, or lower --ess."};
    case Rule::storage_limit:
      return {
          fmt::format("The run stopped at the limit of {:.0f} stored values, or of the memory that "
                      "it may use.",
                      limit),
          "Ask for less, with --ess, --log-z-err or --live-points."};
    case Rule::no_progress:
      return {"The run stopped early: four times the draws brought it no closer to converging.",
              longer};
    case Rule::rhat:
      return {fmt::format("R-hat of {} is {:.3f}, above {:.3f}: the chains disagree.", name, value,
                          limit),
              longer};
    case Rule::rhat_undefined:
      return {fmt::format("R-hat of {} is undefined: its chains are constant or too short.", name),
              "Check that the chains move, and run longer ones."};
    case Rule::bulk_ess:
    case Rule::tail_ess:
      return {fmt::format("The {} ESS of {} is {:.0f}, below {:.0f}.",
                          rule == Rule::tail_ess ? "tail" : "bulk", name, std::floor(value), limit),
              longer};
    case Rule::kish_ess:
      return {fmt::format("The Kish ESS is {:.0f}, below {:.0f}.", std::floor(value), limit),
              "Raise --live-points."};
    case Rule::ess_undefined:
      return {"No parameter has an ESS in every run.", longer};
    case Rule::autocorrelation_times:
      return {fmt::format("{:.0f} steps are fewer than {:.0f} autocorrelation times of {} (each at "
                          "least {:.0f} steps).",
                          figures[0], limit, name, figures[1]),
              longer};
    case Rule::mode_crossings:
      return {fmt::format(
                  "The draws lie in {:.0f} modes, and chains crossed between them {:.0f} times: "
                  "too seldom to weigh them.",
                  figures[0], value),
              longer};
    case Rule::unrefilled_modes:
      return {"The draws lie in several modes, and these moves can neither empty nor refill one.",
              "Use --tempering on without --classic, or --sampler auto."};
    case Rule::divergences:
      return {fmt::format("{:.0f} of {:.0f} draws diverged, more than 1 in {:.0f}: part of the "
                          "posterior may be missed.",
                          figures[0], figures[1], 1 / limit),
              "Raise --target-accept towards 0.99, or use --sampler auto."};
    case Rule::left_starting_mode:
      return {
          "The chains left the mode in which they started.",
          "Use the same data and priors as the earlier run, or narrow a prior around the mode."};
    case Rule::insertion_order:
      return {
          fmt::format("New points do not rank uniformly among the live ones (z = {:.1f}), so the "
                      "walks are too short.",
                      value),
          "Raise --walk-steps."};
    case Rule::drifting_modes:
      return {
          fmt::format("The draws lie in {:.0f} modes. Random walks let the head-counts of modes "
                      "drift, so their weights and ln Z are less certain than quoted.",
                      value),
          "Leave out --classic."};
    case Rule::prior_tail:
      return {
          fmt::format(
              "The data pull {} into the last 1e-13 of its prior, where quantiles are too coarse.",
              name),
          "Widen that prior, or use --sampler nuts."};
    case Rule::transform_tail:
      return {
          fmt::format("The data pull {} into the last 1e-13 of its range, where it is too coarse.",
                      name),
          "Widen that prior."};
    case Rule::peaks_cut_off:
      return {fmt::format("The prior of {} cuts off the peaks that fit the data best.", name),
              fmt::format("Widen the prior of {}.", name)};
    case Rule::scan_failed:
      return {fmt::format(
                  "The range of {} has too many peaks to search blindly, and a scan failed: {}.",
                  name, words[0]),
              fmt::format("Change that, or narrow the prior of {}.", name)};
    case Rule::scan_evidence:
      return {
          fmt::format("A scan gives ln Z of at least {:.3f}, so the draws miss some peaks.", limit),
          grid};
    case Rule::scan_weight:
      return {
          fmt::format("The draws give a peak the weight {:.4f}, and a scan {:.4f}.", value, limit),
          grid};
    case Rule::missed_mode:
      return {
          fmt::format("The draws miss a mode near {} that holds about {:.2g}% of the posterior.",
                      place_of(finding), 100 * value),
          automatic};
    case Rule::search_unfinished:
      return {fmt::format("The search still found new modes in the last of its {:.0f} rounds, so "
                          "there may be more.",
                          value),
              fewer_modes};
    case Rule::too_many_modes:
      return {fmt::format(
                  "The posterior has more than {:.0f} modes, and about {:.2g}% of it is left out.",
                  limit, 100 * value),
              fewer_modes};
    case Rule::methods_disagree:
      return {fmt::format("Markov chains and importance draws disagree about {}{}.",
                          name.empty()
                              ? words[0] == "weight" ? "the weight of a mode" : "the " + words[0]
                              : fmt::format("the {} of {}", words[0], name),
                          std::isnan(value) ? "" : fmt::format(", by {:.1f} errors", value)),
              automatic};
    case Rule::no_reference:
      return {
          "No approximation of the posterior gave even importance weights, and chains that mix.",
          std::string(other_model_advice)};
    case Rule::improper:
      return {fmt::format("The posterior is improper: it does not fall off along {}, so it has no "
                          "draws or moments.",
                          name),
              fmt::format("Give {} a proper prior, or fix it.", name)};
    case Rule::deciles:
      return {fmt::format("The draws of {} disagree with an independent nested run: a tenth of its "
                          "posterior holds {:.0f}% of them.",
                          name, 100 * value),
              nested};
    case Rule::independent_evidence:
      return {fmt::format("An independent nested run gives ln Z = {:.3f}.", limit), nested};
    case Rule::runs_disagree:
      return {
          fmt::format("{} and {} disagree about {}, by {:.3g} errors.", words[0], words[1], name,
                      value),
          "One of them has missed part of the posterior, or understates its errors. Run again with "
          "more --live-points, or longer chains."};
    case Rule::unreliable_run:
      if (words.size() > 1) return {fmt::format("In {}: {}", words[0], words[1]), words[2]};
      return {fmt::format("The run in {} is unreliable.", words[0]),
              "Follow its advice, and run it again."};
    case Rule::prior_pull:
      return {fmt::format(
                  "The data pull {} {:.1f} sd from the mean of its prior, which was scaled from "
                  "the data.",
                  name, value),
              wider};
    case Rule::prior_edge:
      return {fmt::format("{} is {} the {} edge of its prior, {:.6g}, which was scaled from "
                          "the data.",
                          name, words[1], words[0], limit),
              wider};
    case Rule::crushed_prior:
      return {
          fmt::format("{} is crushed against the {} edge of its default prior, {:.6g} to {:.6g}.",
                      name, words[0], figures[0], figures[1]),
          fmt::format(
              "Check the columns and their units, or give a wider prior with --prior '{}=...'.",
              name)};
    case Rule::distance_scale:
      return {
          fmt::format(
              "The model fixes H0 at 70 and M at 0, but the data lie {:.2g} mag from that scale.",
              std::abs(value)),
          "Free the scale with --prior 'H0=uniform(55,85)'."};
    case Rule::peak_outside_range:
      return peak_outside_range(value, figures[0], figures[1]);
    case Rule::function_rounding:
      return {fmt::format("The function rounds as {} does, which is too coarse for {}: it moves in "
                          "steps of {:.3g}.",
                          words[0], name, value),
              std::string(double_precision_advice)};
    case Rule::prior_rounding:
      return {"The predictors' priors differ so much in effect that rounding spoils some sds.",
              "Rescale the largest predictors, or leave out --family."};
    case Rule::covariance_rounding:
      return {
          "Rounding spoils the rows' covariance: predictors differ too much in size, or rows "
          "repeat with no noise.",
          "Use --standardize, and remove repeated rows."};
  }
  return {};
}

std::string advice_for(const Finding& finding, const std::string& usual) {
  switch (finding.remedy) {
    case Remedy::usual:
      break;
    case Remedy::other_sampler:
      return "The posterior may have several modes or a difficult shape: use --sampler auto.";
    case Remedy::other_model:
      return std::string(other_model_advice);
    case Remedy::proper_priors:
      return "The posterior may be improper, or have several modes or a difficult shape: give "
             "proper priors in place of start=.";
    case Remedy::curved_metric:
      return "Raise --target-accept towards 0.99, try --metric curved, or use --sampler auto.";
    case Remedy::more_runs:
      return "Merge more runs.";
    case Remedy::free_magnitude:
      const double offset = std::round(finding.figures.back());
      return fmt::format(
          "The values lie {:.0f} mag from distance moduli, and M is 0. If they are apparent "
          "magnitudes, add --prior H0=70 --prior 'M=uniform({:.0f},{:.0f})'.",
          std::abs(offset), offset - 2, offset + 2);
  }
  return usual;
}

}  // namespace

Wording wording_of(const Finding& finding) {
  Wording wording = usual_wording(finding);
  wording.advice = advice_for(finding, wording.advice);
  return wording;
}

std::vector<std::string> advice_of(const Findings& findings) {
  std::vector<std::string> all;
  for (const Finding& finding : findings) {
    std::string advice = wording_of(finding).advice;
    if (std::ranges::count(all, advice) == 0) all.push_back(std::move(advice));
  }
  return all;
}

}  // namespace tercet
