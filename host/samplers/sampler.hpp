// What every sampler tells the rest of Tercet about itself. docs/internals/adding-a-sampler.md
// shows how to write one.
#pragma once

#include <functional>
#include <span>
#include <variant>

#include "host/samplers/context.hpp"

namespace tercet {

// An option that only some samplers take. It is a number in a range, or one of some words.
struct SamplerOption {
  // Unset, or as the summary shows it.
  using Value = std::variant<std::monostate, bool, i64, double, std::string_view>;

  std::string name;  // As in Python and the summary, such as "max_depth".
  std::string help;
  double least = 0;
  double most = 0;
  bool is_whole = false;
  std::vector<std::string_view> choices = {};
  std::function<Value(const Settings&)> get = {};
  std::function<void(Settings&, double)> set = {};  // A choice is given as its index.
};

// Makes an option that is held in a field of Settings.
template <class Number>
SamplerOption number_option(std::string name, std::optional<Number> Settings::*field, double least,
                            double most, std::string help) {
  constexpr bool is_whole = std::is_integral_v<Number>;
  return {
      std::move(name),
      std::move(help),
      least,
      most,
      is_whole,
      {},
      [field](const Settings& settings) -> SamplerOption::Value {
        if (!(settings.*field)) return {};
        return std::conditional_t<is_whole, i64, double>(*(settings.*field));
      },
      [field](Settings& settings, double value) { settings.*field = static_cast<Number>(value); }};
}

template <class Choice>
SamplerOption choice_option(std::string name, std::optional<Choice> Settings::*field,
                            const std::vector<std::string_view>& choices, std::string help) {
  return {std::move(name),
          std::move(help),
          0,
          0,
          true,
          choices,
          [field, choices](const Settings& settings) -> SamplerOption::Value {
            if (!(settings.*field)) return {};
            if constexpr (std::is_same_v<Choice, bool>) return *(settings.*field);
            return choices[static_cast<int>(*(settings.*field))];
          },
          [field](Settings& settings, double index) {
            settings.*field = static_cast<Choice>(static_cast<int>(index));
          }};
}

// For one that has no field of its own, and is kept in Settings::others.
SamplerOption number_option(const std::string& name, double least, double most, std::string help);

// The number of chains, their warm-up and their length.
std::vector<SamplerOption> chain_options();

// Likelihood calls that come in batches of `width`, each after the last.
struct Work {
  double calls;
  double width;
  double operations;  // For each call.
};

// The work of Markov chains that need so many calls for an effective draw.
std::vector<Work> work_of_chains(const Settings& settings, double ess, double calls_per_draw,
                                 double operations);
// The work of a method that maps the whole prior.
std::vector<Work> work_of_mapping(const Target& target, const Settings& settings, double ess);

struct SamplerSpec {
  Sampler sampler;
  // Returns the draws, which may lie on the run's device, with their summary and findings.
  Result (*run)(RunContext&);
  std::vector<SamplerOption> options = {};

  bool gives_evidence = false;
  bool has_classic_preset = false;
  bool thins_long_runs = false;  // So the ESS may be more than memory could hold.
  // It works on a linear model's matrices, and never calls the likelihood.
  bool needs_regression = false;
  // Its answer is exact, or already agrees with a second method. Otherwise one checks it.
  bool (*is_self_checking)(const Target&) = nullptr;
  // Whether it would use RunContext::jumps, which are then made before it runs.
  bool (*jumps_between_modes)(const Settings&) = nullptr;
  // Throws InputError for settings that it cannot follow.
  void (*check)(const Settings&) = nullptr;
  // A rough estimate for this ESS, by which `--device auto` chooses. Without one it takes the CPU.
  std::vector<Work> (*work)(const Target&, const Settings&, double ess) = nullptr;
  // The ESS that it will aim for, if that may differ from the settings'.
  double (*ess_target)(const Target&, const Settings&) = nullptr;
};

}  // namespace tercet
