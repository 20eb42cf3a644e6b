#include "host/io/results/ordered_json.hpp"

#include <vector>

#include "host/base/input_error.hpp"

namespace tercet {
namespace {

// Takes the events of the library's parser.
class Builder final : public Json::json_sax_t {
 public:
  Builder(Json& root, std::size_t deepest_nesting) : root_(root), deepest_(deepest_nesting) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    throw InputError(error.what());
  }

 private:
  Json& place(Json value) {
    if (open_.empty()) return root_ = std::move(value);
    Json& parent = *open_.back();
    return parent.is_array() ? parent.emplace_back(std::move(value))
                             : append_member(parent, key_, std::move(value));
  }

  bool add(Json value) {
    place(std::move(value));
    return true;
  }

  bool open(Json container) {
    if (open_.size() == deepest_) throw InputError("it nests too deeply");
    open_.push_back(&place(std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  std::size_t deepest_;
  std::vector<Json*> open_;
  std::string key_;
};

}  // namespace

Json parse_ordered(std::istream& stream, std::size_t deepest_nesting) {
  Json root;
  Builder builder(root, deepest_nesting);
  Json::sax_parse(stream, &builder);
  return root;
}

}  // namespace tercet
