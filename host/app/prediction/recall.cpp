#include "host/app/prediction/recall.hpp"

#include <algorithm>

#include "host/app/cli/run_command.hpp"
#include "host/app/figures/exact.hpp"
#include "host/app/run/run_checkpoints.hpp"
#include "host/io/results/ordered_json.hpp"
#include "host/models/header/prediction/header_predictor.hpp"
#include "host/models/linear/prediction/linear_predictor.hpp"
#include "host/models/open_table.hpp"
#include "problems/built_in_model.hpp"
#include "problems/built_in_predictor.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

std::string text_between(const std::string& text, std::string_view before, char after) {
  const std::size_t start = text.find(before) + before.size();
  return text.substr(start, text.find(after, start) - start);
}

// Undoes state_priors(). Those in words are the family's own.
void recall_linear_priors(const RunRecord& run, ModelRequest& request) {
  linear::Options& options = request.linear;
  bool is_standardized = false;
  bool has_unshrunk_intercept = false;
  for (const auto& [name, text] : run.priors) {
    is_standardized = is_standardized || text.find(" per sd ") != text.npos;
    if (text.ends_with(" means")) {
      has_unshrunk_intercept = text.starts_with("normal(");
    } else if (text.ends_with(" sigma)")) {
      request.priors.push_back("scale=" + text_between(text, ", ", ' '));
    } else if (text.starts_with("horseshoe(")) {
      request.priors.push_back("slab=" + text_between(text, "slab ", ')'));
    } else if (text.find(" per sd ") == text.npos && text.find("lambda2") == text.npos) {
      request.priors.push_back(fmt::format("{}={}", name, text));
    }
  }
  if (options.family != linear::Family::lasso && options.family != linear::Family::horseshoe)
    return;
  (is_standardized ? options.standardize : options.no_standardize) = true;
  (has_unshrunk_intercept ? options.unshrunk_intercept : options.shrunk_intercept) = true;
}

// The summary lacks only how the table's text was read.
ModelRequest request_in_summary(const RunRecord& run, const table::Options& reading) {
  ModelRequest request = {run.model, run.data.file, run.data.columns};
  request.where = run.data.where;
  request.reading = reading;
  try {
    request.compile_flags = run.settings->value("compile_flags", "");
    if (run.model != "linear") return request;
    const Json& stored = run.settings->at("linear");
    const auto* family =
        std::ranges::find(linear::family_names, stored.at("family").get<std::string>());
    if (family == linear::family_names.end())
      refuse("{} names an unknown family. Use a newer Tercet.", run.folder);
    request.linear.family = static_cast<linear::Family>(family - linear::family_names.begin());
    request.linear.response = stored.at("response");
    request.linear.predictors = stored.at("predictors");
    request.linear.exclude = stored.at("exclude");
    request.linear.categorical = stored.at("categorical");
    request.linear.no_intercept = !stored.at("intercept").get<bool>();
    request.reading.drop_missing = stored.at("drop_missing");
  } catch (const Json::exception& error) {
    refuse("the settings in {} are damaged: {}. Restore them.", run.folder, error.what());
  }
  recall_linear_priors(run, request);
  return request;
}

std::string locate(const std::string& file, std::span<const fs::path> folders,
                   std::string_view option) {
  for (const fs::path& folder : folders) {
    std::error_code absent;
    if (fs::is_regular_file(folder / file, absent)) return folder / file;
  }
  refuse("cannot find {}, which the run read. Put it back, or give its new path with {}.", file,
         option);
}

ModelRequest fitted_request(const RunRecord& run, const PredictionRequest& asked) {
  std::vector<fs::path> folders = {"", fs::path(run.folder) / ".."};
  ModelRequest request =
      asked.original ? *asked.original : request_in_summary(run, asked.fresh.reading);
  if (asked.original) {
    folders = {asked.working_folder};
  } else if (CheckpointFiles(run.folder).any()) {
    const Origin origin = read_origin(run.folder);
    folders.insert(folders.begin(),
                   {origin.working_folder, fs::path(run.folder) / origin.working_folder_from_out});
    if (!origin.words.empty()) {
      RunCommand command;
      parse_options([&](const Options& options) { command.declare(options); }, origin.words);
      request = command.model;
    }
  }
  const ModelRequest& moved = asked.moved;
  if (is_of_header(run))
    request.model = moved.model.empty() ? locate(request.model, folders, "--model") : moved.model;
  if (request.linear.response.ends_with(".npy"))
    request.linear.response = locate(request.linear.response, folders, "a link of that name");
  if (!moved.data_file.empty()) {
    request.data_file = moved.data_file;
    request.table = moved.table;
    request.arrays = moved.arrays;
  } else if (!request.data_file.empty() && !request.table && !request.arrays) {
    if (request.data_file == "<data>" || request.data_file == "-")
      refuse("the run's data were not in a file, so it has no copy. Give them with --fitted.");
    request.data_file = locate(request.data_file, folders, "--fitted");
  }
  return request;
}

// New data keep the run's choice of columns, and its values that stand for none.
ModelRequest new_request(const RunRecord& run, const ModelRequest& fitted, ModelRequest fresh) {
  fresh.model = run.model;
  std::map<std::string, std::string> columns = parse_assignments(fresh.columns);
  columns.merge(parse_assignments(run.data.columns));
  fresh.columns.clear();
  for (const auto& [role, column] : columns) fresh.columns += fmt::format("{}={},", role, column);
  if (fresh.reading.missing.empty()) fresh.reading.missing = fitted.reading.missing;
  return fresh;
}

void require_applicable(const RunRecord& run, const PredictionRequest& request) {
  const ModelRequest& fresh = request.fresh;
  const bool is_built_in = !is_of_header(run) && run.model != "linear";
  const bool has_matrix = !fresh.covariance_file.empty() || !fresh.systematics_file.empty();
  if (!request.has_new_data() && (has_matrix || !fresh.columns.empty() || !fresh.where.empty()))
    refuse("an option that you gave is for new data. Give those with --data.");
  if (has_matrix && !(is_built_in && find_problem(run.model).takes_covariance))
    refuse("--covariance and --systematics do not apply to {}. Leave them out.", run.model);
  if (!fresh.covariance_file.empty() && !fresh.systematics_file.empty())
    refuse("give --covariance or --systematics, and not both.");
  if (run.model == "linear" && !fresh.columns.empty())
    refuse("linear finds its columns by their fitted names. Leave out --columns.");
  if (!request.moved.model.empty() && !is_of_header(run))
    refuse("--model is for a model's header. Leave it out.");
  if (!request.moved.data_file.empty() && is_built_in)
    refuse("a run of {} keeps its own data. Leave out --fitted.", run.model);
}

}  // namespace

bool is_of_header(const RunRecord& run) { return names_header({run.model}); }

bool is_of_python(const RunRecord& run) {
  return !is_of_header(run) && run.model != "linear" &&
         std::ranges::count(built_in_problems(), run.model, &Problem::name) == 0;
}

Predictor recall_predictor(const RunRecord& run, std::span<const double> example,
                           const PredictionRequest& request) {
  if (is_of_python(run)) {
    refuse("only Python can simulate this run's model. There, call tercet.load({:?}).predict({}).",
           run.folder, run.model == "function" ? "simulate=..." : "model=...");
  }
  require_applicable(run, request);
  const std::optional<Setup> built_in = set_up_again(run);
  const ModelRequest fitted = built_in ? built_in->request : fitted_request(run, request);
  const ModelRequest fresh = new_request(run, fitted, request.fresh);
  const ModelRequest* wanted = request.has_new_data() ? &fresh : nullptr;
  if (built_in && find_problem(run.model).row_means == nullptr)
    refuse("{} cannot simulate its data. Write it as a header.", run.model);
  if (built_in) return built_in_predictor(*built_in, wanted);
  if (run.model == "linear") return linear_predictor(run, fitted, wanted);
  return header_predictor(run, example, fitted, wanted);
}

}  // namespace tercet
