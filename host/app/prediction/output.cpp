#include "host/app/prediction/output.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "host/app/cli/text.hpp"
#include "host/app/data_sets/results_table.hpp"
#include "host/base/durable_file.hpp"
#include "host/io/results/ordered_json.hpp"

namespace tercet {
namespace {

constexpr std::size_t most_rows_printed = 10;
constexpr std::size_t most_responses_printed = 8;
constexpr std::array spread_fields = {
    std::pair("mean", &Spread::mean), std::pair("sd", &Spread::sd), std::pair("q05", &Spread::q05),
    std::pair("q50", &Spread::q50), std::pair("q95", &Spread::q95)};

std::string name_of_value(const Response& response, std::size_t i) {
  if (response.width == 0) return fmt::format("{}[{}]", response.name, response.rows[i]);
  return fmt::format("{}[{},{}]", response.name, response.rows[i / response.width],
                     i % response.width + 1);
}

double observed_value(const Response& response, std::size_t i) {
  return response.observed.empty() ? not_applicable : response.observed[i];
}

// Heavy tails would leave an sd no digits to show.
double shown_scale(const Spread& spread) {
  return spread.q95 > spread.q05 ? (spread.q95 - spread.q05) / 3 : std::fmax(spread.sd, 1e-3);
}

std::string checks_text(const Response& response, const ResponseSummary& summary) {
  std::vector<std::vector<std::string>> rows = {
      {printable(response.name), "observed", "5%", "50%", "95%", "p"}};
  for (const PredictiveCheck& check : summary.checks) {
    const Spread& spread = check.simulated;
    if (spread.sd == 0 && spread.q50 == check.observed) continue;  // As the least of 0s and 1s.
    std::vector<std::string>& row = rows.emplace_back(1, std::string(check.statistic));
    for (const double value : {check.observed, spread.q05, spread.q50, spread.q95})
      row.push_back(to_scale(value, shown_scale(spread), 2));
    row.push_back(decimals(check.p_value, 3));
  }
  return format_table(rows) + fmt::format("Observed values within their 90% intervals: {:.0f}%\n",
                                          100 * summary.coverage);
}

std::string values_text(const Response& response, const ResponseSummary& summary) {
  std::vector<std::vector<std::string>> rows = {{"", "mean", "sd", "5%", "50%", "95%"}};
  if (!response.observed.empty()) rows[0].emplace_back("observed");
  const std::size_t shown = std::min(response.size(), most_rows_printed);
  for (std::size_t i = 0; i < shown; ++i) {
    const Spread& spread = summary.spreads[i];
    const auto of_data = [&](double value) {
      return response.is_whole && !(value > 1e9) ? decimals(value, 0)
                                                 : to_scale(value, shown_scale(spread));
    };
    rows.push_back({printable(name_of_value(response, i)),
                    to_scale(spread.mean, shown_scale(spread)),
                    to_scale(spread.sd, shown_scale(spread)), of_data(spread.q05),
                    of_data(spread.q50), of_data(spread.q95)});
    if (!response.observed.empty()) rows.back().push_back(of_data(response.observed[i]));
  }
  return format_table(rows) +
         (shown < response.size() ? fmt::format("and {} more\n", response.size() - shown) : "");
}

Json spread_json(const Spread& spread) {
  Json json;
  for (const auto& [name, field] : spread_fields) json[name] = spread.*field;
  return json;
}

Json response_json(const Response& response, const ResponseSummary& summary) {
  Json json = {{"rows", response.rows},
               {"columns", response.width > 0 ? Json(response.width) : Json()},
               {"observed", response.observed.empty() ? Json() : Json(response.observed)}};
  for (const auto& [name, field] : spread_fields) {
    Json& column = json[name] = Json::array();
    for (const Spread& spread : summary.spreads) column.push_back(spread.*field);
  }
  json["coverage"] = summary.coverage;
  json["checks"] = Json::object();
  for (const PredictiveCheck& check : summary.checks) {
    json["checks"][std::string(check.statistic)] = {{"observed", check.observed},
                                                    {"simulated", spread_json(check.simulated)},
                                                    {"p", check.p_value}};
  }
  return json;
}

void write_draws(DurableFile& file, std::span<const std::string> names,
                 std::span<const double> values, const DrawPlan& plan, ThreadPool& pool) {
  std::string header = "chain,draw";
  for (const std::string& name : names) header += ',' + text_cell(name);
  file.write(header + '\n');
  const i64 count = std::ssize(plan.picks);
  const i64 length = count / plan.chains;
  const i64 rows_per_piece = 1 + 16384 / std::ssize(names);
  std::vector<std::string> pieces(pool.size());
  for (i64 first = 0; first < count; first += rows_per_piece * pool.size()) {
    pool.for_each(pool.size(), [&](int k) {
      const i64 begin = first + k * rows_per_piece;
      fmt::memory_buffer text;
      for (i64 row = begin; row < std::min(begin + rows_per_piece, count); ++row) {
        fmt::format_to(fmt::appender(text), "{},{}", row / length, row % length);
        for (const double value : values.subspan(row * names.size(), names.size()))
          fmt::format_to(fmt::appender(text), FMT_COMPILE(",{}"), value);
        text.push_back('\n');
      }
      pieces[k] = fmt::to_string(text);
    });
    for (const std::string& piece : pieces) file.write(piece);
  }
}

}  // namespace

std::vector<std::string> notes_of(const Prediction& prediction) {
  std::vector<std::string> notes = prediction.notes;
  if (!prediction.plan.note.empty()) notes.push_back(prediction.plan.note);
  if (!prediction.is_of_sound_run && !prediction.is_prior)
    notes.emplace_back("The run is unreliable, and so are these draws.");
  return notes;
}

PredictionOutput::PredictionOutput(const Prediction& prediction, ThreadPool& pool)
    : prediction_(prediction), summaries_(summarize_responses(prediction, pool)) {}

std::string PredictionOutput::text() const {
  std::string text =
      fmt::format("{} predictive, seed {}, {} draws for {} data\n",
                  prediction_.is_prior ? "Prior" : "Posterior", prediction_.plan.seed,
                  prediction_.count(), prediction_.is_new ? "new" : "the fitted");
  const std::size_t shown = std::min(summaries_.size(), most_responses_printed);
  for (std::size_t r = 0; r < shown; ++r) {
    const Response& response = prediction_.responses[r];
    if (prediction_.is_new || summaries_[r].checks.empty())
      text += '\n' + values_text(response, summaries_[r]);
    if (!summaries_[r].checks.empty()) text += '\n' + checks_text(response, summaries_[r]);
  }
  if (shown < summaries_.size())
    text += fmt::format("\nand {} more responses\n", summaries_.size() - shown);
  const std::vector<std::string> notes = notes_of(prediction_);
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text += fmt::format("Note: {}\n", printable(note));
  return text;
}

std::string PredictionOutput::json() const {
  Json responses = Json::object();
  for (std::size_t r = 0; r < summaries_.size(); ++r) {
    const Response& response = prediction_.responses[r];
    append_member(responses, response.name, response_json(response, summaries_[r]));
  }
  return to_line({{"parameters_from", prediction_.is_prior ? "prior" : "posterior"},
                  {"data", prediction_.is_new ? "new" : "fitted"},
                  {"draws", prediction_.count()},
                  {"seed", prediction_.plan.seed},
                  {"notes", notes_of(prediction_)},
                  {"responses", std::move(responses)}}) +
         '\n';
}

std::vector<std::string> PredictionOutput::file_names() {
  return {"predictions.csv", "predictive_draws.csv", "parameter_draws.csv"};
}

void PredictionOutput::save(const std::filesystem::path& folder, ThreadPool& pool) const {
  std::vector<std::string> names;
  std::string table = "name,observed,mean,sd,q05,q50,q95\n";
  const auto add_cell = [&](double value) {
    table += std::isnan(value) ? "," : fmt::format(",{}", value);
  };
  for (std::size_t r = 0; r < summaries_.size(); ++r) {
    const Response& response = prediction_.responses[r];
    for (std::size_t i = 0; i < response.size(); ++i) {
      table += text_cell(names.emplace_back(name_of_value(response, i)));
      add_cell(observed_value(response, i));
      for (const auto& [name, field] : spread_fields) add_cell(summaries_[r].spreads[i].*field);
      table += '\n';
    }
  }
  const std::vector<std::string> files = file_names();
  replace_file(folder / files[2], [&](DurableFile& file) {
    write_draws(file, prediction_.names, prediction_.points, prediction_.plan, pool);
  });
  if (names.empty()) return;
  replace_file(folder / files[1], [&](DurableFile& file) {
    write_draws(file, names, prediction_.values, prediction_.plan, pool);
  });
  replace_file(folder / files[0], table);
}

}  // namespace tercet
