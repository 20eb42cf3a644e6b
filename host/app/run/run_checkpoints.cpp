#include "host/app/run/run_checkpoints.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/models/model.hpp"

namespace tercet {
namespace {

Origin restore_origin(Record& record) {
  Origin origin;
  Fields fields = Fields::restoring(record);
  origin.serialize(fields);
  return origin;
}

bool has_same_inputs(const Origin& first, const Origin& second) {
  const auto value = [](const Origin& origin, const char* name) {
    const auto found = std::ranges::find(origin.facts, name, &Origin::Fact::name);
    return found == origin.facts.end() ? "" : found->value;
  };
  return value(first, "the priors") == value(second, "the priors") &&
         value(first, "the data") == value(second, "the data");
}

}  // namespace

Origin read_origin(const std::filesystem::path& folder) {
  Checkpoint checkpoint = CheckpointFiles(folder).read({});
  return restore_origin(checkpoint.origin);
}

RunCheckpoints::RunCheckpoints(const RunRequest& request, const Setup& setup,
                               std::string_view device, CheckpointFiles& files, bool resumes,
                               Settings& settings, Notice notice)
    : model_(*setup.model), files_(files), notice_(std::move(notice)), has_progress_(resumes) {
  Checkpoint checkpoint = resumes ? files.read(notice_) : Checkpoint();
  std::optional<Origin> earlier;
  if (resumes) {
    earlier = restore_origin(checkpoint.origin);
    settings.seed = request.seed.value_or(earlier->seed);
    settings.start = earlier->start;
  }
  Origin origin = origin_of(request, settings, setup, device);
  if (const auto former = earlier ? setup.model->former_setup(setup) : std::nullopt) {
    Origin as_saved = origin_of(request, settings, *former, device);
    if (has_same_inputs(as_saved, *earlier)) {
      continue_origin(*earlier, as_saved, request.out);
      earlier.reset();
      checkpoint = {};
      origin.notes.emplace_back(
          "The saved run left out z_hel or missed the best peak, so it began again.");
    }
  }
  if (earlier) {
    continue_origin(*earlier, origin, request.out);
    if (const auto change = model_.change_since(setup, checkpoint); !change.empty())
      refuse_changed(request.out, change);
  }
  // States in other coordinates are of no use. Release 0.1.0 never centred a parameter by itself.
  std::string centered;
  for (const Parameter& parameter : setup.parameters) {
    if (parameter.can_be_centered && parameter.is_centered) centered += parameter.name + ' ';
  }
  const Record* stored = checkpoint.stages.find("centered");
  if (centered != (stored != nullptr ? stored->text : "")) {
    if (earlier)
      origin.notes.emplace_back(
          "The saved run sampled another form of the model, so it began again.");
    checkpoint.stages = {checkpoint.stages.name};
    checkpoint.stages.find_or_add("centered").text = centered;
  }
  notes_ = origin.notes;
  Fields fields = Fields::storing(origin_);
  origin.serialize(fields);
  // A first checkpoint lets a resume after any later kill find the seed, and the goals as they are
  // now.
  if (!earlier || earlier->words != origin.words) files.write(origin_, checkpoint.stages);
  checkpointer_.emplace(std::move(checkpoint.stages), request.checkpoint_seconds,
                        [this](const Record& stages) { return write(stages); });
  // Built-in models are fast, a caller's function may round by the shape of its batch, and a limit
  // on calls is heeded between launches.
  if (setup.model->is_compiled() && device == "cpu" && !settings.max_calls)
    checkpointer_->pace_launches();
}

// A run outlives a checkpoint that cannot be written: its answer can still be printed, and the disk
// may have room later.
bool RunCheckpoints::write(const Record& stages) {
  model_.add_to_checkpoint(origin_);
  try {
    files_.write(origin_, stages);
    has_progress_ = true;
    failing_ = false;
  } catch (const std::runtime_error& error) {
    if (notice_ && !failing_)
      notice_(fmt::format("{} The earlier checkpoints are kept.", error.what()));
    failing_ = true;
  }
  return !failing_;
}

void RunCheckpoints::abandon() {
  if (has_progress_) {
    checkpointer_->save();
  } else {
    files_.remove_own();
  }
}

}  // namespace tercet
