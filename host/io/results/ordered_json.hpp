// JSON objects that keep their order. Their keys are searched one by one, so those of a model with
// very many parameters must be appended, and read in turn.
#pragma once

#include <istream>
#include <nlohmann/json.hpp>
#include <string>

namespace tercet {

using Json = nlohmann::ordered_json;

// Adds a member without searching for its key, which must therefore be new.
inline Json& append_member(Json& object, std::string key, Json value) {
  return object.get_ref<Json::object_t&>().emplace_back(std::move(key), std::move(value)).second;
}

// Indented, and ending in a newline. NaN and infinity become null, and invalid UTF-8 is replaced.
inline std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

// The same on one line, without the newline.
inline std::string to_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Parses in linear time, where Json::parse is quadratic in an object's keys. Throws InputError.
Json parse_ordered(std::istream& stream, std::size_t deepest_nesting);

}  // namespace tercet
