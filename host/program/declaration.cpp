#include "host/program/declaration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <deque>
#include <set>

#include "host/data_hash.hpp"
#include "host/table/numbers.hpp"
#include "host/table/refuse.hpp"

namespace tercet {
namespace {

using model::DataKind;
using model::Name;
using table::refuse;

constexpr int most_outputs = 1'000'000;
constexpr i64 most_cells = 2'000'000;
constexpr std::size_t most_slots = 100'000;

struct Entry {
  std::vector<double> values;
  int width = 1;
  int height = 0;
  std::vector<std::string> labels = {};
};

// In numerical order if they are numbers, so that the order of the rows does not matter.
Entry categories_of(const std::vector<std::string>& texts) {
  const auto key = [](const std::string& text) {
    const auto number = table::parse_number(text);
    return std::pair(number && std::isfinite(*number) ? *number : infinity(), text);
  };
  std::map<std::pair<double, std::string>, int> places;
  for (const std::string& text : texts) places[key(text)] = 0;
  Entry entry = {{}, static_cast<int>(places.size()), static_cast<int>(texts.size())};
  for (auto& [label, place] : places) {
    place = static_cast<int>(entry.labels.size());
    entry.labels.push_back(label.second);
  }
  for (const std::string& text : texts) entry.values.push_back(places[key(text)]);
  return entry;
}

Entry read_entry(ModelData& data, const std::string& name, DataKind kind) {
  if (kind == DataKind::categories) return categories_of(data.texts(name));
  const bool single = kind == DataKind::number || kind == DataKind::integer;
  DataArray array = data.numbers(name, single ? 0 : kind == DataKind::matrix ? 2 : 1);
  const auto height = static_cast<int>(array.values.size() / array.columns);
  Entry entry = {std::move(array.values), array.columns, height};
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
  return entry;
}

using EntryCache = std::map<std::pair<std::string, DataKind>, Entry>;

// One run of the model, with every parameter at the same quantile of its prior.
class Trial final : public Declarations {
 public:
  Trial(ModelData& data, EntryCache& cache, const std::string& file, double quantile)
      : data_(data), cache_(cache), file_(file), quantile_(quantile) {}

  model::Slot data(const char* name, DataKind kind) override {
    const auto key = std::pair(std::string(name), kind);
    if (!cache_.contains(key)) cache_[key] = read_entry(data_, name, kind);
    return add_slot(cache_[key]);
  }

  double* add_column(int size) override {
    require_size(size);
    Entry& entry = computed_.emplace_back(Entry{std::vector<double>(size), 1, size});
    add_slot(entry);
    return entry.values.data();
  }

  double latent(Name name, bool hidden, const Prior& prior) override {
    if (result_.latents.size() == most_model_parameters)
      refuse("{} has more than the limit of {} parameters.", file_, most_model_parameters);
    const std::string text = spell(name);
    if (!(prior.low < prior.high && prior.scale > 0 &&
          std::isfinite(prior.log_norm + prior.center + prior.scale)) ||
        prior.shape < 0 || prior.second_shape < 0) {
      refuse(
          "{}: the prior of {} is not valid. Scales and shapes must be positive, and bounds in "
          "order.",
          file_, text);
    }
    Parameter parameter = {hidden ? text + " (standardised)" : claim(name), prior};
    parameter.hidden = hidden;
    // The range of a uniform prior is a choice; any other bound belongs to the parameter.
    if (prior.logarithmic) parameter.domain.low = 0;
    if (!prior.logarithmic && prior.kind != PriorKind::uniform)
      parameter.domain = {prior.low, prior.high};
    if (!hidden) result_.order.push_back({false, static_cast<int>(result_.latents.size())});
    result_.latents.push_back(std::move(parameter));
    return prior.value(prior.from_unit(quantile_));
  }

  void output(Name name, model::OutputKind kind) override {
    if (result_.outputs.size() == most_outputs)
      refuse("{} has more than the limit of {} derived quantities.", file_, most_outputs);
    result_.order.push_back({true, static_cast<int>(result_.outputs.size())});
    result_.outputs.push_back({claim(name), kind == model::OutputKind::parameter});
  }

  void storage(int cells) override {
    require_size(cells);
    if (i64{result_.layout.cells} + cells > most_cells)
      refuse("{} stores more than the limit of {} numbers.", file_, most_cells);
    result_.layout.cells += cells;
    ++result_.layout.stores;
  }

  void observations(int count) override {
    require_size(count);
    result_.layout.observations += count;
    result_.layout.longest_vector = std::max(result_.layout.longest_vector, count);
  }

  void observed(double value) override { observed_.push_back(value); }

  void prior_is_in_likelihood(Name name) override {
    if (result_.improper.empty()) result_.improper = spell(name);
  }

  // Whether the two declared the same. They do unless a parameter reached a prior or the data by
  // way of a double, or decided what is declared.
  bool matches(const Trial& other) const {
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    const auto same_prior = [](const Parameter& one, const Parameter& two) {
      const auto fields = [](const Prior& p) {
        return std::tie(p.kind, p.low, p.high, p.center, p.scale, p.shape, p.second_shape);
      };
      return one.name == two.name && fields(one.prior) == fields(two.prior);
    };
    const auto same_slot = [&](const Entry* one, const Entry* two) {
      return one == two || std::ranges::equal(one->values, two->values, same);
    };
    return std::ranges::equal(result_.latents, other.result_.latents, same_prior) &&
           std::ranges::equal(slots_, other.slots_, same_slot) &&
           result_.outputs.size() == other.result_.outputs.size() &&
           result_.layout.cells == other.result_.layout.cells;
  }

  Declaration finish() && {
    model::Layout& layout = result_.layout;
    layout.slots = static_cast<int>(slots_.size());
    layout.latents = static_cast<int>(result_.latents.size());
    layout.outputs = static_cast<int>(result_.outputs.size());
    std::vector<double>& table = result_.table;
    table.resize(3 * slots_.size() + 3);
    std::map<const Entry*, double> offsets;
    for (std::size_t k = 0; k < slots_.size(); ++k) {
      const auto [place, is_new] = offsets.emplace(slots_[k], table.size());
      if (is_new) table.insert(table.end(), slots_[k]->values.begin(), slots_[k]->values.end());
      table[3 * k] = place->second;
      table[3 * k + 1] = slots_[k]->height;
      table[3 * k + 2] = slots_[k]->width;
    }
    const bool observes = !observed_.empty();
    for (const auto& [key, entry] : cache_) {
      result_.data_names.insert(key.first);
      if (!observes) observed_.insert(observed_.end(), entry.values.begin(), entry.values.end());
    }
    result_.data_hash = hash_values(observed_);
    return std::move(result_);
  }

 private:
  model::Slot add_slot(const Entry& entry) {
    if (slots_.size() == most_slots)
      refuse("{} reads its data more than {} times. Read each column once, outside loops.", file_,
             most_slots);
    slots_.push_back(&entry);
    return {entry.values.data(), entry.height, entry.width, static_cast<int>(slots_.size()) - 1};
  }

  void require_size(int size) const {
    if (size < 0) refuse("{} asks for a vector of size {}.", file_, size);
  }

  std::string spell(Name name) const {
    if (name.element < 0) return name.text;
    if (name.labels < 0) return fmt::format("{}[{}]", name.text, name.element + 1);
    const std::vector<std::string>& labels = slots_[name.labels]->labels;
    return labels.empty() ? spell({name.text, name.element})
                          : fmt::format("{}[{}]", name.text, labels[name.element]);
  }

  std::string claim(Name name) {
    const std::string_view stem = name.text;
    const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; };
    const auto is_allowed = [&](unsigned char c) {
      return is_letter(c) || std::isdigit(c) != 0 || c == '_' || c == '.';
    };
    if (stem.empty() || !is_letter(stem[0]) || !std::ranges::all_of(stem, is_allowed) ||
        stem == "chain" || stem == "draw") {
      refuse(
          "{}: '{}' cannot be a name. Use letters, digits and '_', starting with a letter, other "
          "than chain and draw.",
          file_, stem);
    }
    std::string text = spell(name);
    if (!names_.insert(text).second)
      refuse("{} declares {} twice. Rename one, or declare a vector with parameters().", file_,
             text);
    return text;
  }

  ModelData& data_;
  EntryCache& cache_;
  const std::string& file_;
  double quantile_;
  std::deque<Entry> computed_;
  std::vector<const Entry*> slots_;
  std::set<std::string> names_;
  std::vector<double> observed_;
  Declaration result_;
};

}  // namespace

std::string describe(const model::Mistake& mistake, const std::string& file) {
  return fmt::format("{}{}: {}.", file, mistake.line > 0 ? fmt::format(":{}", mistake.line) : "",
                     mistake.what);
}

Declaration declare_model(const ScalarProgram& program, ModelData& data, const std::string& file) {
  EntryCache cache;
  Trial first(data, cache, file, 0.4);
  Trial second(data, cache, file, 0.7);
  try {
    program.declare(first);
    program.declare(second);
  } catch (const model::Mistake& mistake) {
    throw InputError(describe(mistake, file));
  }
  if (!first.matches(second)) {
    refuse(
        "{}: what the model declares changes with its parameters. Keep whatever depends on them in "
        "a Real, not a "
        "double, and declare parameters outside branches.",
        file);
  }
  Declaration declaration = std::move(first).finish();
  if (declaration.latents.empty())
    refuse("{} has no parameters. Declare one with m.parameter().", file);
  return declaration;
}

}  // namespace tercet
