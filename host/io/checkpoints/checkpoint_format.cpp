#include "host/io/checkpoints/checkpoint_format.hpp"

#include <bit>
#include <cstring>

#include "host/base/refuse.hpp"

namespace tercet {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view signature = "TERCETCP";
constexpr std::size_t word_size = 8;
constexpr int deepest_record = 16;

std::size_t padded(std::size_t bytes) { return (bytes + word_size - 1) / word_size * word_size; }

u64 word_at(std::string_view bytes, std::size_t offset) {
  u64 word = 0;
  std::memcpy(&word, bytes.data() + offset, word_size);
  return word;
}

class Encoder {
 public:
  explicit Encoder(const std::function<void(std::string_view)>& write) : write_(write) {}

  void words(const void* first, std::size_t count) {
    const std::string_view bytes(static_cast<const char*>(first), count * word_size);
    sum_ = checksum(bytes, sum_);
    write_(bytes);
  }

  void word(u64 value) { words(&value, 1); }
  void finish() { word(sum_); }

  void record(const Record& record) {
    text(record.name);
    numbers(record.integers);
    numbers(record.reals);
    text(record.text);
    word(record.parts.size());
    for (const Record& part : record.parts) this->record(part);
  }

 private:
  template <class Number>
  void numbers(const std::vector<Number>& values) {
    word(values.size());
    words(values.data(), values.size());
  }

  void text(std::string letters) {
    word(letters.size());
    letters.resize(padded(letters.size()));
    words(letters.data(), letters.size() / word_size);
  }

  const std::function<void(std::string_view)>& write_;
  u64 sum_ = checksum({});
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  u64 word() { return word_at(take(1, word_size), 0); }

  Record record(int depth = 0) {
    if (depth > deepest_record) throw DamagedCheckpoint("its records nest too deeply");
    Record record = {text(), numbers<i64>(), numbers<double>(), text()};
    for (u64 left = word(); left > 0; --left) record.parts.push_back(this->record(depth + 1));
    return record;
  }

 private:
  std::string_view take(u64 count, std::size_t size) {
    if (count > rest_.size() / size) throw DamagedCheckpoint("a record passes its end");
    const std::string_view taken = rest_.substr(0, count * size);
    rest_.remove_prefix(padded(taken.size()));
    return taken;
  }

  template <class Number>
  std::vector<Number> numbers() {
    const std::string_view bytes = take(word(), word_size);
    std::vector<Number> values(bytes.size() / word_size);
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  std::string text() { return std::string(take(word(), 1)); }

  std::string_view rest_;  // Whole words.
};

}  // namespace

void encode_checkpoint(const Record& origin, const Record& stages,
                       const std::function<void(std::string_view)>& write) {
  Encoder encoder(write);
  encoder.words(signature.data(), 1);
  encoder.word(checkpoint_format);
  encoder.record(origin);
  encoder.record(stages);
  encoder.finish();
}

Checkpoint decode_checkpoint(std::string_view bytes) {
  if (bytes.size() < 2 * word_size || bytes.size() % word_size != 0)
    throw DamagedCheckpoint("it is truncated");
  if (!bytes.starts_with(signature)) throw DamagedCheckpoint("it does not begin as a checkpoint");
  const std::string_view body = bytes.substr(0, bytes.size() - word_size);
  if (checksum(body) != word_at(bytes, body.size()))
    throw DamagedCheckpoint("its checksum is wrong, so it is truncated or altered");
  Decoder decoder(body.substr(signature.size()));
  if (const u64 format = decoder.word(); format != checkpoint_format) {
    refuse("the checkpoint has format {}, and this version reads format {}. Use a newer Tercet.",
           format, checkpoint_format);
  }
  Checkpoint checkpoint = {decoder.record(), decoder.record()};
  if (!decoder.at_end()) throw DamagedCheckpoint("it goes on after its records");
  return checkpoint;
}

}  // namespace tercet
