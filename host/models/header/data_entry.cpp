#include "host/models/header/data_entry.hpp"

#include <cmath>

#include "host/base/refuse.hpp"
#include "host/io/table/labels.hpp"

namespace tercet {
namespace {

DataEntry categories_of(const std::vector<std::string>& texts) {
  std::map<std::pair<double, std::string>, int> places;
  for (const std::string& text : texts) places[table::label_order(text)] = 0;
  DataEntry entry = {{}, static_cast<int>(places.size()), static_cast<int>(texts.size())};
  for (auto& [label, place] : places) {
    place = static_cast<int>(entry.labels.size());
    entry.labels.push_back(label.second);
  }
  for (const std::string& text : texts) entry.values.push_back(places[table::label_order(text)]);
  return entry;
}

}  // namespace

DataEntry with_gaps(std::vector<double> values) {
  DataEntry entry = {{}, 0, static_cast<int>(values.size())};
  std::vector<double> places;
  std::vector<double> present;
  std::vector<double> absent;
  for (int row = 0; row < entry.height; ++row) {
    const bool is_missing = std::isnan(values[row]);
    places.push_back(is_missing ? entry.width++ : -1);
    (is_missing ? absent : present).push_back(row);
    if (!is_missing) continue;
    values[row] = 0;
    entry.labels.push_back(std::to_string(row + 1));
  }
  for (const std::vector<double>* run : {&values, &places, &present, &absent})
    entry.values.insert(entry.values.end(), run->begin(), run->end());
  return entry;
}

DataEntry read_entry(ModelData& data, const std::string& name, model::DataKind kind) {
  using model::DataKind;
  if (kind == DataKind::categories) return categories_of(data.texts(name));
  if (kind == DataKind::column_with_gaps) return with_gaps(data.numbers_with_gaps(name).values);
  const bool single = kind == DataKind::number || kind == DataKind::integer;
  DataArray array = data.numbers(name, single ? 0 : kind == DataKind::matrix ? 2 : 1);
  const auto height = static_cast<int>(array.values.size() / array.columns);
  DataEntry entry = {std::move(array.values), array.columns, height};
  const int first = kind == DataKind::indices_from_1 ? 1 : 0;
  const bool indices = first == 1 || kind == DataKind::indices_from_0;
  for (std::size_t k = 0; (indices || kind == DataKind::integer) && k < entry.values.size(); ++k) {
    double& value = entry.values[k];
    if (value != std::floor(value) || std::abs(value) > 1e9 || (indices && value < first)) {
      refuse(
          "{}: item {} of {} is {}, and the model wants a whole number{}. Correct it, or the "
          "model.",
          data.source(), k + 1, name, value, indices ? fmt::format(" from {}", first) : "");
    }
    if (indices) entry.width = std::max(entry.width, static_cast<int>(value -= first) + 1);
  }
  if (kind == DataKind::integer) entry.width = static_cast<int>(entry.values.at(0));
  return entry;
}

}  // namespace tercet
