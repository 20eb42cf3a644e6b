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

// $\theta$ gives ${\theta}_{1}$, and otherwise the index follows in its brackets.
std::string element_label(const std::string& label, std::string_view index) {
  const std::size_t end = label.find('$', 1);
  if (label[0] == '$' && index.find_first_not_of("0123456789,") == index.npos)
    return fmt::format("${{{}}}_{{{}}}{}", label.substr(1, end - 1), index, label.substr(end));
  std::string text = label + '[';
  for (const char c : index) text += c == '$' ? "\\$" : std::string(1, c);
  return text + ']';
}

// Empty unless the name is that of an element.
std::string vector_of_element(const std::string& name) {
  return name.ends_with(']') && name.find('[') != name.npos ? name.substr(0, name.find('[')) : "";
}

}  // namespace

void add_labels(const RunRequest& request, Setup& setup) {
  const std::map<std::string, std::string> resumed = resumed_labels(request);
  if (resumed.empty() && request.labels.empty()) return;
  const std::vector<std::string> shown = setup.target.shown_names();
  // One set of labels can then serve runs that fix different parameters.
  std::vector<std::string> known = shown;
  for (const Parameter& parameter : setup.parameters) known.push_back(parameter.name);
  for (const auto& [name, prior] : setup.stated_priors) known.push_back(name);
  for (const std::string& name : shown) known.push_back(vector_of_element(name));
  std::map<std::string, std::string> labels;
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
    const std::string vector = vector_of_element(name);
    std::string label = resumed.contains(name) ? resumed.at(name) : "";
    if (labels.contains(name)) {
      label = labels[name];
    } else if (labels.contains(vector)) {
      const std::size_t first = vector.size() + 1;
      label = element_label(labels[vector], name.substr(first, name.size() - first - 1));
    }
    if (label_fault(label).empty()) setup.labels.emplace_back(name, label);
  }
}

}  // namespace tercet
