#include "host/models/header/json_data.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/labels.hpp"

namespace tercet {
namespace {

using nlohmann::json;

std::size_t constant_length(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity", "Inf", "-Inf"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

// Python's json module, and so CmdStanPy, writes NaN and Infinity bare, which JSON does not allow.
std::string with_quoted_constants(std::string_view text) {
  std::string quoted;
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const std::size_t length =
        is_in_string || !table::is_one_of(c, "NI-") ? 0 : constant_length(text.substr(i));
    if (length > 0) {
      quoted += fmt::format("\"{}\"", text.substr(i, length));
      i += length - 1;
      continue;
    }
    quoted += c;
    if (c == '"') is_in_string = !is_in_string;
    if (c == '\\' && i + 1 < text.size()) quoted += text[++i];
  }
  return quoted;
}

// The library would keep the last of two equal keys, and recurses when it prints.
json parse(std::string_view text, const std::string& source) {
  // A value takes 16 bytes, and up to three times that while its array grows.
  const auto values =
      std::ranges::count_if(text, [](char c) { return table::is_one_of(c, ",[{"); });
  require_memory(2.0 * text.size() + 48.0 * values, source, "Give the data as a table.");
  std::set<std::string> keys;
  const auto check = [&](int depth, json::parse_event_t event, const json& value) {
    if (depth > table::max_json_depth)
      refuse("{} nests more than {} deep. Data are numbers, arrays and arrays of rows.", source,
             table::max_json_depth);
    if (event == json::parse_event_t::key && depth == 1 && !keys.insert(value).second) {
      refuse("{} has the key {} twice. Keep one.", source, table::quote(value.get<std::string>()));
    }
    return true;
  };
  try {
    return json::parse(with_quoted_constants(text), check, true, true);
  } catch (const json::exception& error) {
    const std::string_view what = error.what();
    refuse("{} is not valid JSON: {}. Correct it there.", source,
           what.substr(what.find(']') + 2, 300));
  }
}

class JsonData final : public ModelData {
 public:
  JsonData(std::string_view text, const std::string& source,
           std::map<std::string, std::string> renames, table::Options options)
      : source_(source),
        renames_(std::move(renames)),
        options_(std::move(options)),
        root_(parse(text, source)) {}

  std::string source() const override { return source_; }

  DataArray numbers(const std::string& name, int dimensions) override {
    const json& value = find(name);
    DataArray array = {{}, dimensions};
    if (dimensions == 0) {
      // R writes a number as an array of one.
      array.values = {number(value.is_array() && value.size() == 1 ? value[0] : value, name)};
    } else if (dimensions == 1) {
      append(value, name, array.values);
    } else {
      require_array(value, name);
      for (std::size_t row = 0; row < value.size(); ++row) {
        const std::string place = fmt::format("row {} of {}", row + 1, name);
        append(value[row], place, array.values);
        if (value[row].size() != value[0].size()) {
          refuse("{}: {} has {} numbers, and the first has {}. Make them equal.", source_, place,
                 value[row].size(), value[0].size());
        }
      }
      array.columns = static_cast<int>(value[0].size());
    }
    screen(array, fmt::format("{} in {}", name, source_), options_, Gaps::refused);
    return array;
  }

  DataArray numbers_with_gaps(const std::string& name) override {
    DataArray array;
    append(find(name), name, array.values);
    screen(array, fmt::format("{} in {}", name, source_), options_, Gaps::kept);
    return array;
  }

  std::vector<std::string> texts(const std::string& name) override {
    const json& value = find(name);
    require_array(value, name);
    std::vector<std::string> labels;
    for (const json& item : value) {
      labels.push_back(item.is_string()
                           ? std::string(table::trim(item.get_ref<const std::string&>()))
                       : item.is_number_integer() ? item.dump()
                                                  : fmt::format("{}", number(item, name)));
      if (labels.back().empty() || labels.back() == "NaN")
        refuse("{}: item {} of {} is missing. Fill it in.", source_, labels.size(), name);
    }
    table::refuse_lookalikes(labels, source_, name);
    return labels;
  }

 private:
  const json& find(const std::string& name) const {
    const std::string& key = renames_.contains(name) ? renames_.at(name) : name;
    if (root_.contains(key)) return root_[key];
    std::vector<std::string> keys;
    for (const auto& item : root_.items()) {
      if (keys.size() < 30) keys.push_back(table::quote(item.key()));
    }
    refuse("{} has no key '{}'. It has {}. Choose one with --columns {}=KEY.", source_, key,
           fmt::join(keys, ", "), name);
  }

  void require_array(const json& value, const std::string& place) const {
    if (!value.is_array() || value.empty())
      refuse("{}: {} must be an array, and not empty. Correct it, or the model.", source_, place);
  }

  double number(const json& value, const std::string& place) const {
    if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
    if (value.is_string()) {
      const auto constant = table::parse_number(value.get_ref<const std::string&>());
      if (constant && !std::isfinite(*constant)) return *constant;
    }
    if (!value.is_number())
      refuse("{}: {} is {}, not a number. Correct it, or the model.", source_, place,
             table::quote(value.dump()));
    return value;
  }

  void append(const json& value, const std::string& place, std::vector<double>& values) const {
    require_array(value, place);
    for (std::size_t k = 0; k < value.size(); ++k) {
      const json& item = value[k];
      // R writes a missing number as "NA".
      values.push_back(item.is_number() ? item.get<double>()
                       : item.is_null() || item == "NA"
                           ? std::nan("")
                           : number(item, fmt::format("item {} of {}", k + 1, place)));
    }
  }

  std::string source_;
  std::map<std::string, std::string> renames_;
  table::Options options_;
  json root_;
};

}  // namespace

std::unique_ptr<ModelData> json_data(std::string_view text, const std::string& source,
                                     std::map<std::string, std::string> renames,
                                     const table::Options& options) {
  return std::make_unique<JsonData>(text, source, std::move(renames), options);
}

}  // namespace tercet
