// JSON objects that keep their order. Their keys are searched one by one, so those of a model with
// very many parameters must be appended, and read in turn.
#pragma once

#include <istream>
#include <nlohmann/json.hpp>
#include <string>

namespace tercet {

using Json = nlohmann::ordered_json;

// The key must be new.
inline Json& append_member(Json& object, std::string key, Json value) {
  return object.get_ref<Json::object_t&>().emplace_back(std::move(key), std::move(value)).second;
}

// In linear time. Throws InputError with the fault alone.
Json parse_ordered(std::istream& stream, std::size_t deepest_nesting);

}  // namespace tercet
