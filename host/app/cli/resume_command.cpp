
#include <algorithm>
#include <filesystem>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/run_command.hpp"
#include "host/app/cli/working_folder.hpp"
#include "host/app/run/run_checkpoints.hpp"
#include "host/base/refuse.hpp"
#include "host/io/results/manifest.hpp"
#include "host/io/results/replacement.hpp"
#include "host/io/results/run_directory.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// Removes the option with its value.
void remove_option(std::vector<std::string>& words, const std::string& name) {
  std::erase_if(words, [&](const std::string& word) { return word.starts_with(name + '='); });
  const auto found = std::ranges::find(words, name);
  words.erase(found, found + std::min<std::ptrdiff_t>(2, words.end() - found));
}

// A run that is replacing one of these leaves checkpoints beside its manifest.
Invocation origin_in(const fs::path& folder) {
  finish_saving(folder);
  if (is_being_replaced(folder))
    return read_manifest(replacement_folder(folder) / data_sets_manifest);
  for (const std::string_view manifest : {data_sets_manifest, ranks_manifest}) {
    if (fs::exists(folder / manifest) && !CheckpointFiles(folder).any())
      return read_manifest(folder / manifest);
  }
  return read_origin(folder);
}

struct ResumeCommand {
  std::string folder;
  std::vector<std::string> changes;  // Options of run, each followed by its value.
  std::vector<std::string> missing;
  std::vector<std::string> labels;
  bool drop_missing = false;
  bool pointwise = false;
  bool as_json = false;

  void declare(const Options& options) {
    options.text("DIR", folder, "The folder of a run that was made with --out");
    const auto pass = [&](const std::string& name, const std::string& type,
                          const std::string& help) {
      const auto store = [this, name](const std::string& value) {
        changes.insert(changes.end(), {name, value});
      };
      options.parsed(name, type, store, help);
    };
    pass("--ess", "N", "Go on to this ESS");
    pass("--draws", "N", "Or to this many draws per chain or walker");
    pass("--log-z-err", "N", "Go on until ln Z is this precise too");
    pass("--max-seconds", "N", "Stop after this long in all");
    pass("--max-calls", "N", "Stop after about this many likelihood calls in all");
    pass("--checkpoint-seconds", "N", "Time between checkpoints");
    pass("--device", "auto|cpu|cuda", "The processor");
    pass("--threads", "N", "CPU threads");
    pass("--encoding", "TEXT", "Of the table's text, such as windows-1252");
    pass("--decimal", "point|comma", "The table's decimal mark");
    pass("--hash-rows", "comments|data", "What rows that start like #B are");
    pass("--header", "off|on", "Whether the first row holds names");
    pass("--summary-rows", "TEXT", "Lines of sums or means to leave out, such as 62-64; or none");
    options.texts("--missing", missing, "One more value that stands for no value; or none");
    options.flag("--drop-missing", drop_missing, "Leave out rows with a missing value");
    options.flag("--pointwise", pointwise, "Also save each observation's log likelihood");
    options.texts("--label", labels, "One more label, or a new one for a parameter");
    options.flag("--json", as_json, "Print JSON");
  }

  std::vector<std::string> changed(std::vector<std::string> words) const {
    for (std::size_t k = 0; k < changes.size(); k += 2) {
      remove_option(words, changes[k]);
      if (changes[k] == "--ess") remove_option(words, "--draws");
      if (changes[k] == "--draws") remove_option(words, "--ess");
    }
    words.insert(words.begin(), changes.begin(), changes.end());
    // These add to the run's own, on which its finished work rests.
    for (const std::string& value : missing) words.insert(words.begin(), {"--missing", value});
    if (drop_missing && std::ranges::count(words, "--drop-missing") == 0)
      words.insert(words.begin(), "--drop-missing");
    if (pointwise && std::ranges::count(words, "--pointwise") == 0)
      words.insert(words.begin(), "--pointwise");
    for (const std::string& label : labels) words.insert(words.end(), {"--label", label});
    return words;
  }

  int run() const {
    const Invocation origin = origin_in(folder);
    if (origin.words.empty()) {
      refuse(
          "the model or data of {} were in a program's memory. Resume it by making the "
          "same call again in that program.",
          folder);
    }
    RunCommand request;
    request.words = changed(origin.words);
    parse_options([&](const Options& options) { request.declare(options); }, request.words);
    request.as_json = as_json;
    request.overwrite = false;
    request.resume = true;
    const fs::path start = working_folder(origin, folder, request);
    request.out = fs::equivalent(start, ".") ? folder : fs::absolute(folder).string();
    fs::current_path(start);
    return request.run();
  }
};

}  // namespace

Command resume_command() {
  return make_command<ResumeCommand>("resume", "Continue a run that stopped, or extend one");
}

}  // namespace tercet
