#include "host/app/run/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/base/refuse.hpp"
#include "host/io/export/tex.hpp"
#include "host/io/results/run_record.hpp"

namespace tercet {
namespace {

std::map<std::string, std::string> resumed_labels(const RunRequest& request) {
  if (!request.resume || request.out.empty()) return {};
  try {
    const RunRecord::Texts labels = load_run(request.out).labels;
    return {labels.begin(), labels.end()};
  } catch (const InputError&) {
    return {};  // The run has no result yet.
  }
}

// A name may itself hold an equals sign, as beta[site=north] does.
std::string labelled_name(const std::string& text, const std::vector<std::string>& names) {
  std::string longest;
  for (const std::string& name : names) {
    if (name.size() > longest.size() && text.starts_with(name + '=')) longest = name;
  }
  return longest;
}

}  // namespace

void add_labels(const RunRequest& request, Setup& setup) {
  std::map<std::string, std::string> labels = resumed_labels(request);
  if (labels.empty() && request.labels.empty()) return;
  const std::vector<std::string> shown = setup.target.shown_names();
  // One set of labels can then serve runs that fix different parameters.
  std::vector<std::string> known = shown;
  for (const Parameter& parameter : setup.parameters) known.push_back(parameter.name);
  for (const auto& [name, prior] : setup.stated_priors) known.push_back(name);
  for (const std::string& text : request.labels) {
    const std::string name = labelled_name(text, known);
    if (name.empty()) {
      refuse("--label: '{}' names nothing in the model. Give a label to one of {}.", text,
             fmt::join(std::span(shown).first(std::min<std::size_t>(shown.size(), 30)), ", "));
    }
    std::string label = text.substr(name.size() + 1);
    // GetDist's users leave the dollar signs out.
    if (label.find('\\') != label.npos && label.find('$') == label.npos)
      label = fmt::format("${}$", label);
    if (const std::string_view fault = label_fault(label); !fault.empty())
      refuse("--label: that of {} {}.", name, fault);
    labels[name] = label;
  }
  for (const std::string& name : shown) {
    if (labels.contains(name)) setup.labels.emplace_back(name, labels[name]);
  }
}

}  // namespace tercet
