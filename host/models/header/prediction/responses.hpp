// Finds which of a model's data it observes, and which it needs in order to predict.
#pragma once

#include "host/models/header/prediction/bound_model.hpp"
#include "host/models/prediction/predictor.hpp"

namespace tercet {

struct ResponseLayout {
  std::vector<Response> responses;
  std::vector<std::size_t> places;  // Of each observation, among all the responses' values.
  // For each response, the data that it is, if it is not computed from them.
  std::vector<std::optional<EntryKey>> sources;
};

// `options` are those with which the model was bound.
ResponseLayout lay_out_responses(const BoundModel& model, const BoundModel::Options& options);

// Whether the two laws agree but for rounding.
bool is_same_law(const Law& one, const Law& other);

// Whether the distribution of any observation depends on the values of this entry.
bool needs_entry(const BoundModel& model, const EntryKey& key);

// The numbers of an entry that are the user's values, and not its bookkeeping.
std::span<double> values_in(DataEntry& entry, model::DataKind kind);

}  // namespace tercet
