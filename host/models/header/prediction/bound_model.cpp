#include "host/models/header/prediction/bound_model.hpp"

#include <algorithm>

#include "host/base/prior_text.hpp"
#include "host/base/watch.hpp"
#include "host/models/header/declaration.hpp"
#include "host/models/prediction/predictor.hpp"
#include "host/models/prediction/variates.hpp"

namespace tercet {
namespace {

using model::DataKind;
using model::Name;

u64 binding_key(Name name) { return u64{name.key.hash} << 32 | static_cast<u32>(name.element); }

}  // namespace

FittedHeader::FittedHeader(SimulatingProgram program, std::string file, const RunRecord& run,
                           std::span<const double> example)
    : program(program),
      file(std::move(file)),
      priors(run.priors.begin(), run.priors.end()),
      example(example.begin(), example.end()) {
  for (const std::string& name : run.names) columns.emplace(name, columns.size());
}

// What all runs share. With a point to fill it draws from the prior, and is otherwise given one.
class BoundModel::Answers : public Simulation {
 public:
  Answers(const BoundModel& model, Random& random, const double* given, double* to_fill)
      : model_(model), random_(random), given_(given), to_fill_(to_fill) {}

  bool draws_prior() const override { return to_fill_ != nullptr; }

  model::Slot data(model::Key name, DataKind kind) override {
    const auto found = std::ranges::find(model_.items_, name.for_data(kind), &Item::key);
    if (found == model_.items_.end()) refuse_variation();
    const DataEntry& entry = *found->entry->second;
    return {entry.values.data(), entry.height, entry.width,
            static_cast<int>(found - model_.items_.begin())};
  }

  const double* precomputed(int size, double*& /*to_fill*/) override {
    const auto& columns = model_.precomputed_;
    if (next_column_ == columns.size() || std::ssize(columns[next_column_]) != size)
      refuse_variation();
    return columns[next_column_++].data();
  }

  double* cells(int size) override { return cells_.emplace_back(std::max(size, 1)).data(); }

  double* scratch(int size) override {
    scratch_.resize(std::max(size, 0));
    return scratch_.data();
  }

  double latent(Name name, bool /*hidden*/, const Prior& /*prior*/) override {
    const Binding& binding = find(model_.latents_, name);
    if (binding.column >= 0 && !draws_prior()) return given_[binding.column];
    return settle(binding.column, quantile_of(binding.prior, random_.uniform()));
  }

  double output(Name name, model::OutputKind kind, double from_prior) override {
    if (kind == model::OutputKind::parameter)
      return settle(find(model_.outputs_, name).column, from_prior);
    return settle(model_.column_of(name), from_prior);
  }

  double draw(Name /*name*/, const Law& law) override { return draw_from(law, random_); }
  void tie(model::Key /*name*/) override {}
  void weigh(double term) override { log_weight += term; }
  double observe(const Datum& datum, const Law& /*law*/) override { return datum.value; }
  void pass_over(int /*line*/) override {}

  [[noreturn]] void refuse_variation() const {
    refuse(
        "{}: what the model reads or observes changes from draw to draw, so its predictions have "
        "no fixed place. Observe the same data in the same order, and branch with select().",
        model_.header->file);
  }

  double log_weight = 0;

 protected:
  Random& random() const { return random_; }

 private:
  const Binding& find(const std::unordered_map<u64, Binding>& bindings, Name name) const {
    const auto found = bindings.find(binding_key(name));
    if (found == bindings.end()) refuse_variation();
    return found->second;
  }

  double settle(int column, double from_prior) const {
    if (column < 0) return from_prior;
    return draws_prior() ? to_fill_[column] = from_prior : given_[column];
  }

  const BoundModel& model_;
  Random& random_;
  const double* given_;
  double* to_fill_;
  std::size_t next_column_ = 0;
  std::vector<std::vector<double>> cells_;
  std::vector<double> scratch_;
};

// The first run, which finds each name's data or column, and lists the observations.
class BoundModel::Survey final : public Answers {
 public:
  Survey(BoundModel& model, const Options& options, Random& random)
      : Answers(model, random, model.header->example.data(), nullptr),
        bound_(model),
        header_(*model.header),
        options_(options) {}

  model::Slot data(model::Key name, DataKind kind) override {
    if (std::ranges::count(bound_.items_, name.for_data(kind), &Item::key) == 0) {
      const EntryKey key = {name.text, kind};
      if (!bound_.entries.contains(key)) {
        if (options_.source == nullptr) refuse_variation();
        bound_.entries[key] =
            std::make_shared<const DataEntry>(read_entry(*options_.source, name.text, kind));
      }
      bound_.items_.push_back({name.for_data(kind), &*bound_.entries.find(key)});
    }
    return Answers::data(name, kind);
  }

  const double* precomputed(int size, double*& to_fill) override {
    const BoundModel* other = options_.keeps_constants_of;
    const std::size_t index = bound_.precomputed_.size();
    if (other != nullptr && index < other->precomputed_.size() && size < other->longest_entry() &&
        std::ssize(other->precomputed_[index]) == size)
      return bound_.precomputed_.emplace_back(other->precomputed_[index]).data();
    return to_fill = bound_.precomputed_.emplace_back(std::max(size, 0)).data();
  }

  double latent(Name name, bool hidden, const Prior& prior) override {
    Binding& binding = bound_.latents_[binding_key(name)] = {-1, prior};
    const std::string text = bound_.spell(name);
    if (!hidden && !is_new_gap(name) && header_.priors.contains(text)) {
      const std::string& in_force = header_.priors.at(text);
      if (in_force != format_prior(prior)) binding.prior = parse_prior(in_force, {text, prior});
    }
    note_prior(name, binding.prior.kind == PriorKind::flat);
    if (!hidden && binding.prior.is_free()) binding.column = bind(name);
    return Answers::latent(name, hidden, prior);
  }

  double output(Name name, model::OutputKind kind, double from_prior) override {
    bound_.outputs_[binding_key(name)] = {bind(name)};
    return Answers::output(name, kind, from_prior);
  }

  double draw(Name name, const Law& law) override {
    note_prior(name, law.kind == LawKind::flat);
    return Answers::draw(name, law);
  }

  void tie(model::Key name) override { tied_.insert(name.hash); }
  void pass_over(int line) override { bound_.lines_passed_over.insert(line); }

  // Every observation gets the same random numbers, so that its law does not depend on its place.
  double observe(const Datum& datum, const Law& law) override {
    double completed = std::min(std::max(datum.value, law.floor), law.ceiling);
    if (datum.side != 0) {
      Law beyond = law;
      if (datum.side > 0) beyond.low = std::max(law.low, datum.value);
      if (datum.side < 0) beyond.high = std::min(law.high, datum.value);
      completed = draw_from(beyond, random());
    }
    bound_.observations.push_back({datum, law, completed});
    bound_.observations.back().law.chances = nullptr;
    Random same(0, Purpose::simulation, 0, 0);
    return draw_from(law, same);
  }

 private:
  bool is_new_gap(Name name) const {
    return options_.is_new && name.labels >= 0 &&
           bound_.items_[name.labels].entry->first.second == DataKind::column_with_gaps;
  }

  void note_prior(Name name, bool is_flat) {
    latest_is_flat_ = is_flat;
    if (is_flat && bound_.improper.empty()) bound_.improper = bound_.spell(name);
  }

  int bind(Name name) {
    const int column = is_new_gap(name) ? -1 : bound_.column_of(name);
    if (column >= 0) return column;
    const std::string text = bound_.spell(name);
    if (latest_is_flat_ || tied_.contains(name.key.hash)) {
      refuse("the run has no draws of {}, and its prior {}. Leave out the rows that need it.", text,
             latest_is_flat_ ? "is flat without end" : "ties it to the elements that were fitted");
    }
    if (!is_new_gap(name)) bound_.unfitted.push_back(text);
    return -1;
  }

  BoundModel& bound_;
  const FittedHeader& header_;
  const Options& options_;
  std::set<u32> tied_;
  bool latest_is_flat_ = false;
};

class BoundModel::Replication final : public Answers {
 public:
  Replication(const BoundModel& model, Random& random, const double* point,
              std::span<const std::size_t> places, double* values)
      : Answers(model, random, point, nullptr),
        expected_(model.observations),
        places_(places),
        values_(values) {}

  double observe(const Datum& datum, const Law& law) override {
    if (is_complete() || datum.value < expected_[next_].datum.value ||
        datum.value > expected_[next_].datum.value)
      refuse_variation();
    return values_[places_[next_++]] = draw_from(law, random());
  }

  bool is_complete() const { return next_ == places_.size(); }

 private:
  const std::vector<Observation>& expected_;
  std::span<const std::size_t> places_;
  double* values_;
  std::size_t next_ = 0;
};

BoundModel::BoundModel(std::shared_ptr<const FittedHeader> header, Entries entries,
                       const Options& options)
    : header(std::move(header)), entries(std::move(entries)) {
  Random random(0, Purpose::simulation, 0, 0);
  Survey survey(*this, options, random);
  run(survey);
}

void BoundModel::simulate(const double* point, Random& random, std::span<const std::size_t> places,
                          double* values) const {
  Replication replication(*this, random, point, places, values);
  run(replication);
  if (!replication.is_complete()) replication.refuse_variation();
}

double BoundModel::draw_prior(Random& random, double* point) const {
  Answers answers(*this, random, nullptr, point);
  run(answers);
  return answers.log_weight;
}

int BoundModel::longest_entry() const {
  int longest = 0;
  for (const auto& [key, entry] : entries) longest = std::max(longest, entry->height);
  return longest;
}

std::string BoundModel::spell(Name name) const {
  if (name.labels < 0) return spell_name(name, {});
  return spell_name(name, items_[name.labels].entry->second->labels);
}

int BoundModel::column_of(Name name) const {
  const auto found = header->columns.find(spell(name));
  return found == header->columns.end() ? -1 : found->second;
}

void BoundModel::run(Simulation& simulation) const {
  try {
    const WatchedCall call;
    header->program.run(simulation);
  } catch (const model::Mistake& mistake) {
    throw InputError(describe(mistake, header->file));
  }
}

}  // namespace tercet
