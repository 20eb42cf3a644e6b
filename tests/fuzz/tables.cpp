// Sources: host/models/header/model_data.cpp host/models/header/json_data.cpp
// Sources: host/models/linear/read_table.cpp host/models/linear/dataset.cpp
// host/models/linear/matrix.cpp Sources: host/base/watch.cpp host/base/hash.cpp
// host/base/format_1_hashes.cpp Sources: problems/roles.cpp problems/supernovae/read_covariance.cpp
// host/models/open_table.cpp Sources: host/app/data_sets/groups.cpp host/io/results/read_draws.cpp
// Every reader of users' data, on the same bytes. Anything but InputError is a fault.
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "host/app/data_sets/groups.hpp"
#include "host/base/input_error.hpp"
#include "host/io/results/read_draws.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/summary_rows.hpp"
#include "host/models/header/json_data.hpp"
#include "host/models/linear/read_table.hpp"
#include "problems/roles.hpp"
#include "problems/supernovae/read_covariance.hpp"

namespace tercet {
namespace {

const std::vector<Role> roles = {
    {"t", {"time"}, ValueRange::time}, {"y", {"mag"}}, {"y_err", {"magerr"}, ValueRange::positive}};

template <class Read>
void attempt(const Read& read) {
  try {
    read();
  } catch (const InputError&) {
    // A refusal is a right answer.
  }
}

void check(const table::Selection& selection) {
  for (const auto& [role, values] : selection.columns) {
    if (values.size() != selection.kept_rows.size()) std::abort();
    for (const double value : values) {
      if (!std::isfinite(value) || (role == "y_err" && value <= 0)) std::abort();
    }
  }
}

table::Table open(const std::string& text, const table::Options& options = {}) {
  return table::without_summary_rows({text, "fuzz", {{"id", "t", "y"}}, options});
}

void read_groups(const std::string& text) {
  const table::Table data = open(text);
  const std::size_t column = text.size() % data.width();
  std::size_t rows = 0;
  for (const table::RowGroup& group : table::group_rows(data, column)) {
    rows += group.rows.size();
    attempt([&] { check(select_columns(data.subset(group.rows), roles, "", {})); });
  }
  if (rows != data.row_count()) std::abort();
}

void read_model_data(ModelData& data) {
  for (const int dimensions : {0, 1, 2}) attempt([&] { data.numbers("x", dimensions); });
  data.texts("id");
}

}  // namespace
}  // namespace tercet

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace tercet;
  const std::string text(reinterpret_cast<const char*>(bytes), size);
  attempt([&] { check(select_columns(open(text), roles, "", {})); });
  // The first two lines as --columns and --where.
  attempt([&] {
    const auto lines = table::split_list(text, "\n");
    if (lines.size() < 3) return;
    check(select_columns(open("t y y_err id\n1 2 3 a\n4 5 6 b\n"), roles, lines[0],
                         std::array{std::string(lines[1])}));
  });
  attempt([&] { read_groups(text); });
  attempt([&] { parse_covariance(text, "fuzz", 2, std::array<std::size_t, 2>{0, 1}); });
  attempt([&] { parse_draws(text, "fuzz"); });
  attempt([&] {
    read_model_data(*table_data([&](auto& /*wanted*/) { return open(text); }, "fuzz", {}, {}));
  });
  attempt([&] { read_model_data(*json_data(text, "fuzz", {})); });
  attempt([&] {
    table::Options options = {.drop_missing = size % 2 == 0};
    if (size % 3 > 0) options.header = size % 3 == 1;
    linear::read_table(open(text, options), {.response = "1"}, {});
  });
  return 0;
}
