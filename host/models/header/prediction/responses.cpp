// A model hands over values, not names. So each item of data is changed in turn, to see what moves.
#include "host/models/header/prediction/responses.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {
namespace {

using model::DataKind;

// An observation's place: its source, or else its line; and its cell there.
struct Origin {
  const Entries::value_type* source = nullptr;
  std::size_t cell = 0;
};

bool holds_indices(DataKind kind) {
  return kind == DataKind::categories || kind == DataKind::indices_from_0 ||
         kind == DataKind::indices_from_1;
}

// Empty if the model refuses the changed data, or takes another course on them.
std::optional<std::vector<Observation>> observe_with(const BoundModel& model, const EntryKey& key,
                                                     DataEntry changed,
                                                     const BoundModel::Options& options) {
  Entries entries = model.entries;
  entries[key] = std::make_shared<const DataEntry>(std::move(changed));
  try {
    BoundModel other(model.header, std::move(entries), options);
    if (other.observations.size() == model.observations.size())
      return std::move(other.observations);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

// Each value is nudged by its own small amount, by which it is known again.
void trace_entry(const BoundModel& model, const Entries::value_type& source,
                 const BoundModel::Options& options, std::vector<Origin>& origins) {
  DataEntry nudged = *source.second;
  const std::span<double> values = values_in(nudged, source.first.second);
  std::vector<std::pair<double, std::size_t>> cells;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    values[cell] += 1e-14 * static_cast<double>(cell + 1) * (std::abs(values[cell]) + 1);
    if (std::isfinite(values[cell])) cells.emplace_back(values[cell], cell);
  }
  const auto seen = observe_with(model, source.first, std::move(nudged), options);
  bool is_sorted = false;
  for (std::size_t k = 0; seen && k < seen->size(); ++k) {
    const double before = model.observations[k].datum.value;
    const double after = (*seen)[k].datum.value;
    if (after == before) continue;
    if (!std::exchange(is_sorted, true)) std::ranges::sort(cells);
    const auto found = std::ranges::lower_bound(cells, std::pair(after, std::size_t{0}));
    if (found != cells.end() && found->first == after &&
        source.second->values[found->second] == before)
      origins[k] = {&source, found->second};
  }
}

// The observations `members` have one source or line, and are in the order of their cells.
Response gather_response(const BoundModel& model, std::span<const Origin> origins,
                         std::span<const std::size_t> members) {
  const Entries::value_type* source = origins[members[0]].source;
  const int line = model.observations[members[0]].datum.line;
  Response response = response_of(
      source != nullptr ? source->first.first : fmt::format("line_{}", line), members.size(), {});
  response.is_whole = true;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Observation& each = model.observations[members[i]];
    const std::size_t cell = origins[members[i]].cell;
    const bool is_gap = source != nullptr && source->first.second == DataKind::column_with_gaps &&
                        source->second->values[source->second->height + cell] >= 0;
    response.observed.push_back(is_gap ? std::nan("") : each.datum.value);
    response.completed.push_back(is_gap ? std::nan("") : each.completed);
    if (source != nullptr) response.rows[i] = static_cast<int>(cell + 1);
    if (each.law.kind == LawKind::fixed) {
      response.is_whole = response.is_whole && each.law.a == std::rint(each.law.a);
    } else {
      response.is_whole = response.is_whole && each.law.is_whole();
    }
  }
  if (source != nullptr && source->first.second == DataKind::matrix &&
      members.size() == source->second->values.size() &&
      std::ranges::adjacent_find(response.rows) == response.rows.end()) {
    response.width = source->second->width;
    response.rows.resize(source->second->height);
  }
  return response;
}

}  // namespace

std::span<double> values_in(DataEntry& entry, DataKind kind) {
  const std::span<double> all = entry.values;
  return kind == DataKind::column_with_gaps ? all.first(entry.height) : all;
}

ResponseLayout lay_out_responses(const BoundModel& model, const BoundModel::Options& options) {
  std::vector<Origin> origins(model.observations.size());
  for (const Entries::value_type& source : model.entries) {
    if (source.first.second != DataKind::integer) trace_entry(model, source, options, origins);
  }
  std::map<std::pair<const void*, int>, std::size_t> group_of;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t k = 0; k < origins.size(); ++k) {
    const int line = origins[k].source != nullptr ? 0 : model.observations[k].datum.line;
    const auto [found, is_new] = group_of.try_emplace({origins[k].source, line}, groups.size());
    (is_new ? groups.emplace_back() : groups[found->second]).push_back(k);
  }
  ResponseLayout layout = {{}, std::vector<std::size_t>(origins.size()), {}};
  std::size_t place = 0;
  for (std::vector<std::size_t>& members : groups) {
    std::ranges::stable_sort(members, {}, [&](std::size_t k) { return origins[k].cell; });
    for (const std::size_t k : members) layout.places[k] = place++;
    Response response = gather_response(model, origins, members);
    while (std::ranges::count(layout.responses, response.name, &Response::name) > 0)
      response.name += '_';
    layout.responses.push_back(std::move(response));
    const Entries::value_type* source = origins[members[0]].source;
    layout.sources.push_back(source != nullptr ? std::optional(source->first) : std::nullopt);
  }
  return layout;
}

bool is_same_law(const Law& one, const Law& other) {
  const double size = std::abs(one.a) + std::abs(one.b);
  const auto agree = [&](double Law::*field) {
    const double value = one.*field;
    return value == other.*field || (std::isnan(value) && std::isnan(other.*field)) ||
           std::abs(value - other.*field) < 1e-9 * (size + std::abs(value));
  };
  return one.kind == other.kind &&
         std::ranges::all_of(std::array{&Law::a, &Law::b, &Law::c, &Law::low, &Law::high,
                                        &Law::floor, &Law::ceiling, &Law::factor},
                             agree);
}

bool needs_entry(const BoundModel& model, const EntryKey& key) {
  DataEntry changed = *model.entries.at(key);
  const std::span<double> values = values_in(changed, key.second);
  if (!values.empty()) std::rotate(values.begin(), values.begin() + 1, values.end());
  for (double& value : values)
    value = holds_indices(key.second) ? std::fmod(value + 1, changed.width) : value + 1;
  const auto seen = observe_with(model, key, std::move(changed), {});
  return !seen || !std::ranges::equal(*seen, model.observations, is_same_law, &Observation::law,
                                      &Observation::law);
}

}  // namespace tercet
