#include "host/models/header/declaration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstring>
#include <deque>
#include <set>

#include "host/base/format_1_hashes.hpp"
#include "host/base/refuse.hpp"
#include "host/base/watch.hpp"
#include "host/models/header/data_entry.hpp"
#include "host/models/header/order_chance.hpp"

namespace tercet {
namespace {

using model::DataKind;
using model::Name;

constexpr int most_outputs = 1'000'000;
constexpr i64 most_cells = 2'000'000;

using EntryCache = std::map<std::pair<std::string, DataKind>, DataEntry>;

struct TrialPlan {
  double quantile;  // Of its prior, for every parameter.
  RowOrder order = RowOrder::forwards;
  int loop = -1;  // The one row loop that has this order.
};

// One run of the model.
class Trial final : public Declarations {
 public:
  Trial(ModelData& data, EntryCache& cache, const std::string& file, TrialPlan plan)
      : data_(data), cache_(cache), file_(file), plan_(plan) {}

  model::Slot data(model::Key name, DataKind kind) override {
    const auto [place, is_new] =
        data_slots_.emplace(claim_key(name.for_data(kind), name), named_.size());
    if (is_new) {
      const auto key = std::pair(std::string(name.text), kind);
      if (!cache_.contains(key)) cache_[key] = read_entry(data_, name.text, kind);
      const DataEntry& read = cache_[key];
      named_.push_back({place->first, &read});
      if (kind == DataKind::matrix) products_.add_matrix(read);
    }
    const DataEntry& entry = *named_[place->second].entry;
    return {entry.values.data(), entry.height, entry.width, static_cast<int>(place->second)};
  }

  double* add_column(int size, int line) override { return add_to(computed_, size, line); }
  double* add_normalizers(int size) override { return add_to(normalizers_, size, 0); }

  RowOrder row_order(int loop) override {
    row_loops_ = loop + 1;
    return loop == plan_.loop ? plan_.order : RowOrder::forwards;
  }

  void trace(int loop, double value) override {
    traces_[loop] += std::isnan(value) ? 1 : std::bit_cast<u64>(value);
  }

  int row_loops() const { return row_loops_; }

  bool has_traces_of(const Trial& plain) const {
    std::map<int, u64> expected = plain.traces_;
    if (plan_.order == RowOrder::skip) expected.erase(plan_.loop);
    return traces_ == expected;
  }

  void require_valid(Name name, const Prior& prior) override {
    if (!((!prior.is_free() || (prior.low < prior.high && prior.scale > 0)) &&
          std::isfinite(prior.log_norm + prior.center + prior.scale)) ||
        prior.shape < 0 || prior.second_shape < 0) {
      refuse(
          "{}: the prior of {} is not valid. Scales and shapes must be positive, and bounds in "
          "order.",
          file_, spell(name));
    }
  }

  double log_chance_of_order(const Prior* priors, int count) override {
    const std::span all(priors, std::max(count, 0));
    if (std::ranges::count(all, PriorKind::flat, &Prior::kind) > 0)
      refuse("{}: unequal priors of ordered() must be proper. Give Flat() two bounds.", file_);
    const double chance = chance_of_order(all);
    if (!(chance > 0))
      refuse("{}: the priors of ordered() leave no room for values in rising order.", file_);
    return *add_column(1, 0) = std::log(chance);
  }

  double latent(Name name, bool hidden, const Prior& prior) override {
    if (result_.latents.size() == most_model_parameters)
      refuse("{} has more than the limit of {} parameters.", file_, most_model_parameters);
    require_valid(name, prior);
    Parameter parameter = {hidden ? spell(name) + " (standardised)" : claim(name), prior};
    parameter.hidden = hidden;
    // The range of a uniform prior is a choice; any other bound belongs to the parameter.
    if (prior.logarithmic) parameter.domain.low = 0;
    if (!prior.logarithmic && prior.kind != PriorKind::uniform && prior.is_free())
      parameter.domain = {prior.low, prior.high};
    if (!hidden) result_.order.push_back({false, static_cast<int>(result_.latents.size())});
    if (name.element <= 0) {
      runs_.push_back({claim_key(name.key.for_parameter(), name.key),
                       static_cast<double>(result_.latents.size()), 0, 1});
      if (!stems_.insert(name.key.text).second)
        refuse("{} declares {} twice. Rename one.", file_, name.key.text);
    }
    ++runs_.back().height;
    result_.latents.push_back(std::move(parameter));
    return quantile_of(prior, plan_.quantile);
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
    result_.unnormalized.insert(latest_in_likelihood_ = spell(name));
  }

  void declare(model::Annotation annotation, double span) override {
    model::Layout& layout = result_.layout;
    const auto latest = static_cast<int>(result_.latents.size()) - 1;
    if (annotation == model::Annotation::whole) {
      result_.has_whole_parameters = true;
      return;
    }
    if (annotation == model::Annotation::centerable) {
      result_.latents.back().can_be_centered = true;
      return;
    }
    if (annotation == model::Annotation::centered) {
      result_.latents.back().is_centered = true;
      result_.unnormalized.erase(latest_in_likelihood_);
      return;
    }
    if (annotation == model::Annotation::coefficient) {
      if (layout.coefficients == 0) layout.first_coefficient = latest;
      if (layout.first_coefficient + layout.coefficients != latest ||
          ++layout.coefficients > model::most_coefficients)
        refuse("{}: declare at most {} coefficients, one after another.", file_,
               model::most_coefficients);
      return;
    }
    result_.smooth = true;
    if (annotation != model::Annotation::frequency) return;
    if (!(span > 0 && span < infinity()) ||
        std::ranges::any_of(result_.latents, &Parameter::needs_proper_prior))
      refuse("{}: a model may have one frequency(), whose span must be positive.", file_);
    // The log likelihood holds no wave in the frequency that is shorter than 1 / span.
    result_.latents.back().scan_step = 0.5 / span;
    result_.latents.back().domain.low = 0;
    result_.latents.back().needs_proper_prior = true;
  }

  void latent_run(const double* values, int size) override {
    products_.add_run(values, static_cast<int>(result_.latents.size()) - size, size);
  }

  void product(ProductKind kind, const double* row, const double* vector, RowPlace place) override {
    products_.add_use(kind, row, vector, place);
  }

  void operations(double all, double in_rows) override {
    // Finding the data, and starting and finishing the gradient, cost about ten operations for each
    // item.
    result_.operations = all + 10.0 * (named_.size() + result_.latents.size());
    result_.row_operations = in_rows;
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
    const auto same_slot = [&](const Keyed& one, const Keyed& two) {
      return std::ranges::equal(one.entry->values, two.entry->values, same);
    };
    return std::ranges::equal(result_.latents, other.result_.latents, same_prior) &&
           std::ranges::equal(computed_, other.computed_, same_slot) &&
           result_.outputs.size() == other.result_.outputs.size() &&
           result_.layout.cells == other.result_.layout.cells;
  }

  Declaration finish() && {
    model::Layout& layout = result_.layout;
    layout.named = static_cast<int>(runs_.size() + named_.size());
    layout.computed = static_cast<int>(computed_.size());
    layout.normalizers = static_cast<int>(normalizers_.size());
    layout.latents = static_cast<int>(result_.latents.size());
    layout.outputs = static_cast<int>(result_.outputs.size());
    constexpr int fields = sizeof(model::SlotRecord) / sizeof(double);
    std::vector<double>& table = result_.table;
    table.resize(fields * (layout.named + layout.computed + layout.normalizers + 1));
    std::vector<model::SlotRecord> records = runs_;
    std::map<const DataEntry*, i64> offsets;
    for (const std::vector<Keyed>* run : {&named_, &computed_, &normalizers_}) {
      for (const auto& [key, entry] : *run) {
        records.push_back(
            {key, static_cast<double>(table.size()), 1.0 * entry->height, 1.0 * entry->width});
        offsets[entry] = std::ssize(table);
        table.insert(table.end(), entry->values.begin(), entry->values.end());
      }
    }
    std::ranges::sort(
        std::span(records).first(layout.named), {},
        [&](const model::SlotRecord& record) { return keys_.at(record.key).first_use; });
    std::memcpy(table.data(), records.data(), records.size() * sizeof(model::SlotRecord));
    result_.products = products_.found(offsets);
    const bool observes = !observed_.empty();
    SequenceHash inputs;
    for (const auto& [key, entry] : cache_) {
      result_.data_names.insert(key.first);
      inputs.add(entry.values);
      if (!observes) observed_.insert(observed_.end(), entry.values.begin(), entry.values.end());
    }
    // One term for many data is their joint likelihood, which has no pointwise values.
    const auto is_single = [](const auto& named) { return named.second.values.size() == 1; };
    if (layout.observations == 1 && !observes &&
        (cache_.empty() || !std::ranges::all_of(cache_, is_single)))
      layout.observations = 0;
    result_.inputs_hash = inputs.text();
    result_.data_hash = hash_values(observed_);
    return std::move(result_);
  }

 private:
  struct Keyed {
    double key;
    const DataEntry* entry;
  };

  struct KeyUse {
    std::string name;
    std::size_t first_use;
  };

  double* add_to(std::vector<Keyed>& run, int size, int line) {
    require_size(size);
    DataEntry& entry = own_.emplace_back(DataEntry{std::vector<double>(size), 1, size});
    run.push_back({static_cast<double>(line), &entry});
    return entry.values.data();
  }

  double claim_key(double key, model::Key name) {
    const std::string& holder =
        keys_.try_emplace(key, KeyUse{name.text, keys_.size()}).first->second.name;
    if (holder != name.text)
      refuse("{}: the names {} and {} have the same hash. Change one.", file_, holder, name.text);
    return key;
  }

  void require_size(int size) const {
    if (size < 0) refuse("{} asks for a vector of size {}.", file_, size);
  }

  std::string spell(Name name) const {
    return name.labels < 0 ? spell_name(name, {})
                           : spell_name(name, named_[name.labels].entry->labels);
  }

  std::string claim(Name name) {
    const std::string_view stem = name.key.text;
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
  TrialPlan plan_;
  std::deque<DataEntry> own_;
  std::vector<model::SlotRecord> runs_;  // Of latents.
  std::vector<Keyed> named_;
  std::vector<Keyed> computed_;
  std::vector<Keyed> normalizers_;
  std::map<double, std::size_t> data_slots_;
  std::map<double, KeyUse> keys_;
  std::map<int, u64> traces_;
  int row_loops_ = 0;
  std::string latest_in_likelihood_;
  std::set<std::string> stems_;
  std::set<std::string> names_;
  std::vector<double> observed_;
  ProductFinder products_;
  Declaration result_;
};

}  // namespace

void add_structure(const Declaration& declared, std::span<const Parameter> parameters,
                   Target& target) {
  const std::vector<int> free = free_indices(parameters);
  const auto first = free.begin() + declared.layout.first_coefficient;
  target.linear.assign(first, first + declared.layout.coefficients);
  target.smooth = declared.smooth;
}

void center_latents(const std::vector<bool>& centered, Declaration& declared) {
  std::vector<model::SlotRecord> records(declared.layout.named);
  const std::size_t bytes = records.size() * sizeof(model::SlotRecord);
  std::memcpy(records.data(), declared.table.data(), bytes);
  for (model::SlotRecord& record : records) {
    if (!model::Key::is_for_parameter(record.key)) continue;
    const auto first = centered.begin() + record.extent().offset;
    const auto end = first + record.extent().height;
    if (std::find(first, end, true) == end) continue;
    record.width = static_cast<double>(declared.table.size());
    declared.table.insert(declared.table.end(), first, end);
  }
  std::memcpy(declared.table.data(), records.data(), bytes);
  for (std::size_t i = 0; i < centered.size(); ++i) {
    if (!centered[i]) continue;
    Parameter& latent = declared.latents[i];
    latent.name.erase(latent.name.rfind(" ("));
    if (declared.improper.empty()) declared.improper = latent.name;
    latent.prior = flat(0, 1);
    latent.is_centered = true;
  }
}

std::string spell_name(Name name, std::span<const std::string> labels) {
  if (name.element < 0) return name.key.text;
  const int row = name.element / std::max(name.columns, 1);
  return fmt::format("{}[{}{}]", name.key.text,
                     labels.empty() ? std::to_string(row + 1) : labels[row],
                     name.columns > 0 ? fmt::format(",{}", name.element % name.columns + 1) : "");
}

std::string describe(const model::Mistake& mistake, const std::string& file) {
  return fmt::format("{}{}: {}.", file, mistake.line > 0 ? fmt::format(":{}", mistake.line) : "",
                     mistake.what);
}

Declaration declare_model(const ScalarProgram& program, ModelData& data, const std::string& file) {
  EntryCache cache;
  const auto run = [&](TrialPlan plan) {
    auto trial = std::make_unique<Trial>(data, cache, file, plan);
    try {
      const WatchedCall call;
      program.declare(*trial);
    } catch (const model::Mistake& mistake) {
      throw InputError(describe(mistake, file));
    }
    return trial;
  };
  constexpr double quantile = 0.4;
  const std::unique_ptr<Trial> first = run({quantile});
  for (int loop = 0; loop < std::min(first->row_loops(), 8); ++loop) {
    if (run({quantile, RowOrder::backwards, loop})->has_traces_of(*first) &&
        run({quantile, RowOrder::skip, loop})->has_traces_of(*first))
      continue;
    refuse(
        "{}: a function given to observe() changes something outside itself. For a recursion or a "
        "running sum, write a plain loop.",
        file);
  }
  if (!first->matches(*run({0.7}))) {
    refuse(
        "{}: what the model declares changes with its parameters. Keep whatever depends on them in "
        "a Real, not a "
        "double, and declare parameters outside branches.",
        file);
  }
  Declaration declaration = std::move(*first).finish();
  if (declaration.latents.empty())
    refuse("{} has no parameters. Declare one with m.parameter().", file);
  return declaration;
}

}  // namespace tercet
