#include "host/models/header/prediction/new_data.hpp"

#include <algorithm>

namespace tercet {
namespace {

using model::DataKind;

bool is_single(DataKind kind) { return kind == DataKind::number || kind == DataKind::integer; }

int values_per_row(const Entries::value_type& entry) {
  return entry.first.second == DataKind::matrix ? entry.second->width : 1;
}

// Labels that were not fitted follow those that were.
void match_numbers(DataEntry& entry, const DataEntry& fitted, DataKind kind) {
  if (kind == DataKind::indices_from_0 || kind == DataKind::indices_from_1)
    entry.width = std::max(entry.width, fitted.width);
  if (kind != DataKind::categories) return;
  std::vector<std::string> labels = fitted.labels;
  std::map<std::string, std::size_t> places;
  for (const std::string& label : labels) places.emplace(label, places.size());
  for (const std::string& label : entry.labels) {
    if (places.emplace(label, places.size()).second) labels.push_back(label);
  }
  for (double& value : entry.values)
    value = static_cast<double>(places.at(entry.labels[static_cast<std::size_t>(value)]));
  entry.width = static_cast<int>(labels.size());
  entry.labels = std::move(labels);
}

// Copies of the first fitted row or, for a column that may have gaps, nothing but gaps.
DataEntry stand_in(const Entries::value_type& fitted, int rows) {
  if (fitted.first.second == DataKind::column_with_gaps)
    return with_gaps(std::vector<double>(rows, std::nan("")));
  DataEntry entry = {{}, fitted.second->width, rows, fitted.second->labels};
  const auto first = fitted.second->values.begin();
  for (int i = 0; i < rows; ++i)
    entry.values.insert(entry.values.end(), first, first + values_per_row(fitted));
  return entry;
}

struct NewEntries {
  Entries entries;
  std::vector<EntryKey> lacking;
};

NewEntries read_new_entries(const BoundModel& fitted, ModelData& data) {
  NewEntries found;
  std::map<int, int> heights;  // The new for the fitted.
  std::exception_ptr first_fault;
  for (const auto& [key, old] : fitted.entries) {
    try {
      DataEntry entry = read_entry(data, key.first, key.second);
      if (key.second == DataKind::matrix && entry.width != old->width)
        refuse("{} in {} has {} columns, and was fitted with {}. Give it the same.", key.first,
               data.source(), entry.width, old->width);
      match_numbers(entry, *old, key.second);
      if (key.second == DataKind::integer) heights.emplace(old->width, entry.width);
      if (!is_single(key.second)) heights[old->height] = entry.height;
      found.entries[key] = std::make_shared<const DataEntry>(std::move(entry));
    } catch (const InputError&) {
      if (key.second == DataKind::integer ||
          (key.second != DataKind::column_with_gaps && needs_entry(fitted, key)))
        throw;
      if (!first_fault) first_fault = std::current_exception();
      found.lacking.push_back(key);
    }
  }
  if (found.entries.empty() && first_fault) std::rethrow_exception(first_fault);
  for (const EntryKey& key : found.lacking) {
    const Entries::value_type& old = *fitted.entries.find(key);
    const int height = old.second->height;
    found.entries[key] = std::make_shared<const DataEntry>(stand_in(
        old, !is_single(key.second) && heights.contains(height) ? heights[height] : height));
  }
  return found;
}

// The laws of a response's row, counted from 0. None if it has no such row.
std::vector<Law> laws_of_row(const LaidOutModel& laid, const std::string& name, int row) {
  std::size_t first = 0;
  for (const Response& response : laid.layout.responses) {
    const auto found = std::ranges::find(response.rows, row + 1);
    if (response.name != name || found == response.rows.end()) {
      first += response.size();
      continue;
    }
    std::vector<Law> laws(std::max(response.width, 1));
    first += (found - response.rows.begin()) * laws.size();
    for (std::size_t k = 0; k < laid.layout.places.size(); ++k) {
      const std::size_t place = laid.layout.places[k];
      if (place >= first && place < first + laws.size())
        laws[place - first] = laid.model->observations[k].law;
    }
    return laws;
  }
  return {};
}

// A fitted row with no missing value, from near the middle.
int middle_row(const BoundModel& fitted) {
  const int rows = fitted.longest_entry();
  const auto has_gap = [&](int row) {
    return std::ranges::any_of(fitted.entries, [&](const Entries::value_type& each) {
      return each.first.second == DataKind::column_with_gaps && each.second->height == rows &&
             each.second->values[rows + row] >= 0;
    });
  };
  for (int k = 0; k < rows; ++k) {
    if (const int row = (rows / 2 + k) % rows; !has_gap(row)) return row;
  }
  return -1;
}

// Whether a fitted row keeps its distribution in the place of a new one. It does not if the model
// centres a column on its mean, or has a parameter for each position. The other data stay as
// fitted.
bool has_independent_rows(const LaidOutModel& fitted, const LaidOutModel& fresh,
                          const BoundModel::Options& options) {
  const int rows = fitted.model->longest_entry();
  const int from = middle_row(*fitted.model);
  if (from < 0 || rows < 2) return true;
  LaidOutModel mixed = {nullptr, fresh.layout};
  Entries entries = fitted.model->entries;
  int to = 0;
  for (const Entries::value_type& old : fitted.model->entries) {
    const auto& own = fresh.model->entries.at(old.first);
    if (old.first.second != DataKind::number) entries[old.first] = own;
    if (old.second->height != rows || is_single(old.first.second)) continue;
    to = own->height - 1 == from ? 0 : own->height - 1;
    DataEntry entry = *own;
    const std::ptrdiff_t width = values_per_row(old);
    std::copy_n(old.second->values.begin() + from * width, width,
                entry.values.begin() + to * width);
    if (old.first.second == DataKind::column_with_gaps) entry.values[entry.height + to] = -1;
    entries[old.first] = std::make_shared<const DataEntry>(std::move(entry));
  }
  mixed.model = std::make_shared<const BoundModel>(fitted.model->header, entries, options);
  if (mixed.model->observations.size() != mixed.layout.places.size() ||
      mixed.layout.responses.size() > 1)
    mixed.layout = lay_out_responses(*mixed.model, options);
  for (std::size_t r = 0; r < fitted.layout.responses.size(); ++r) {
    const Response& response = fitted.layout.responses[r];
    const auto& source = fitted.layout.sources[r];
    if (source ? fitted.model->entries.at(*source)->height != rows
               : std::ssize(response.rows) != rows)
      continue;
    if (!std::ranges::equal(laws_of_row(fitted, response.name, from),
                            laws_of_row(mixed, response.name, to), is_same_law))
      return false;
  }
  return true;
}

}  // namespace

LaidOutModel on_new_data(const LaidOutModel& fitted, ModelData& data) {
  const NewEntries found = read_new_entries(*fitted.model, data);
  const bool is_as_fitted = std::ranges::all_of(fitted.model->entries, [&](const auto& old) {
    const DataEntry& own = *found.entries.at(old.first);
    return std::ranges::count(found.lacking, old.first) > 0 ? own.height == old.second->height
                                                            : own.values == old.second->values;
  });
  // A precomputed number may be the reach of a table, which must follow the data, or an origin,
  // which must not.
  for (const BoundModel* constants : {static_cast<const BoundModel*>(nullptr), &*fitted.model}) {
    const BoundModel::Options options = {nullptr, true, constants};
    LaidOutModel fresh = {
        std::make_shared<const BoundModel>(fitted.model->header, found.entries, options), {}};
    fresh.layout = lay_out_responses(*fresh.model, options);
    if (!is_as_fitted && !has_independent_rows(fitted, fresh, options)) continue;
    fresh.notes = data.reading().notes;
    if (constants != nullptr)
      fresh.notes.emplace_back("Constants from m.precompute keep their values from the fit.");
    for (const EntryKey& key : found.lacking) {
      fresh.notes.push_back(
          key.second == DataKind::column_with_gaps
              ? fmt::format("No {} could be read from the new data, so all were drawn.", key.first)
              : fmt::format("The new data have no complete {}, so there is no check.", key.first));
      if (key.second == DataKind::column_with_gaps) continue;
      for (Response& response : fresh.layout.responses) response.observed = response.completed = {};
    }
    return fresh;
  }
  refuse(
      "{}: a row's distribution depends on its place or on other rows, so the fit does not carry "
      "over to new ones. Compute a mean or an origin with m.precompute(1, ...), and name groups "
      "with m.categories. For a series, add rows whose response is missing, and fit with m.impute.",
      fitted.model->header->file);
}

}  // namespace tercet
