// All that is known of a finished run without its model. docs/reference/results.md describes the
// fields.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cuda/gpu.hpp"
#include "host/io/results/run_directory.hpp"
#include "host/io/results/saved_table.hpp"
#include "host/stats/result.hpp"

namespace tercet {

inline constexpr int summary_format = 1;
inline constexpr Estimate no_estimate = {not_applicable, not_applicable};

// The verdict on one of many data sets that could not be fitted. Its reason is the fault.
inline constexpr std::string_view error_verdict = "error";

struct Verdict {
  std::string name;
  Findings findings = {};                 // Only rule, parameter, value and limit are stored.
  std::vector<std::string> reasons = {};  // One for each finding.
  std::vector<std::string> advice = {};

  bool is_ok() const { return name == verdict_of({}); }
};

struct RunRecord {
  using Texts = std::vector<std::pair<std::string, std::string>>;

  struct BestFit {
    std::vector<double> parameters;
    double log_likelihood = not_applicable;
    double chi2 = not_applicable;
    std::optional<int> dof = {};
    double chi2_per_dof = not_applicable;
  };

  struct Inputs {
    std::string file, columns;
    Texts roles;
    std::vector<std::string> where;
    std::string covariance, systematics;
    std::size_t rows = 0, disabled_rows = 0;
    std::string hash, inputs_hash;
  };

  struct Seconds {
    double total = 0, compile = 0, sampling = 0, warmup = 0, check = 0;
  };
  static constexpr std::array stages = {&Seconds::total, &Seconds::compile, &Seconds::sampling,
                                        &Seconds::warmup, &Seconds::check};

  // One of the runs that were merged into this one.
  struct Source {
    u64 seed = 0;
    std::string sampler, method, device, verdict;
    Estimate log_z = no_estimate;
    std::vector<Statistic> diagnostics;
  };

  std::string version = {}, model = {}, engine = {}, sampler = {}, method = {}, device = {};
  bool classic = false;
  int threads = 0;
  u64 seed = 0;
  Verdict verdict = {};
  std::vector<std::string> names =
      {};  // Of the marginals, and of the coordinates of modes and fits.
  std::vector<Marginal> marginals = {};
  std::vector<std::string> derived = {};  // Those of the names that are no parameters.
  Texts labels = {};                      // By name: text, with LaTeX between dollar signs.
  std::vector<std::string> notes = {};
  Estimate log_z = no_estimate;
  std::vector<Mode> modes = {};
  double weight_between_modes = 0;
  BestFit best_fit = {};
  std::vector<std::string> unconstrained = {}, at_prior_edge = {};
  Estimate period = no_estimate, log_odds_signal = no_estimate;
  std::vector<Statistic> diagnostics = {};
  int chains_per_group = 0;
  std::shared_ptr<const nlohmann::ordered_json> settings =
      {};  // Each sampler declares its own keys.
  Texts priors = {};
  std::map<std::string, double> constants = {};
  Inputs data = {};
  std::string model_hash = {};
  u64 likelihood_calls = 0, gradient_calls = 0, check_calls = 0;
  std::optional<Traffic> gpu_traffic = {};
  Seconds seconds = {};
  std::vector<Source> merged = {};

  // Only for one of many data sets, whose row keeps the heaviest few of its modes.
  std::string data_set = {};
  std::size_t mode_count = 0;

  std::string folder = {};  // Where its files are, or else a name for messages.
  // Its other files, by name, once they are in memory.
  std::map<std::string, SavedTable, std::less<>> tables = {};
  std::vector<RunText> texts = {};

  const SavedTable& draws() const { return tables.find(draws_file_name)->second; }
  std::size_t index_of(const std::string& name) const;
  // Empty if it has none.
  std::string label_of(const std::string& name) const;
  // The names without those of derived quantities.
  std::vector<std::string> parameter_names() const;
  // None if the run has no finite ln Z.
  std::optional<Estimate> evidence() const;
  // NaN if the sampler reports none. The largest of its own and those of the runs merged into it.
  double diagnostic(std::string_view name) const;
  // For each name. None for a derived quantity, or for a prior that only Python knows.
  std::vector<std::optional<Prior>> parsed_priors() const;

  // These read its folder, and throw InputError.
  bool has_file(std::string_view name) const;
  SavedTable read_draws(const std::vector<std::string>& wanted) const;
  // A table that has a row for each of the draws, such as sample_stats.csv.
  std::optional<SavedTable> read_beside(const SavedTable& draws, std::string_view name) const;
  // The wanted parameters, and then the columns of `death_columns`.
  std::optional<SavedTable> read_dead_points(std::vector<std::string> wanted) const;
  void read_files();

  // Saves the summary and texts, with `tables` and with `others` that are computed row by row.
  void save(const RunDirectory& directory, ThreadPool& pool, std::vector<RunTable> others = {},
            Interrupt interrupt = {}) const;
};

// Reads the summary of the run in a folder. Throws InputError.
RunRecord load_run(const std::filesystem::path& folder);

}  // namespace tercet
