// Roles and checks that the table tests share.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "host/base/input_error.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/summary_rows.hpp"
#include "problems/roles.hpp"

namespace tercet {

using table::Selection;
using Values = std::vector<double>;

inline const std::vector<Role> distance_roles{
    {"z", {"redshift", "zcmb", "zhd"}, ValueRange::positive},
    {"mu", {"distmod", "mb", "mu_sh0es"}},
    {"mu_err", {"dmu", "dmb"}, ValueRange::positive},
    {"z_hel", {"zhel"}, ValueRange::positive, false}};

inline const std::vector<Role> series_roles{{"t", {"time"}},
                                            {"y", {"mag", "mnvel"}},
                                            {"y_err", {"magerr", "errvel"}, ValueRange::positive}};

inline table::Table table_of(const std::string& text, const std::string& source,
                             std::span<const Role> roles, const table::Options& options = {}) {
  table::Wanted wanted;
  for (const Role& role : roles) {
    wanted.add(role.name);
    for (const std::string& alias : role.aliases) wanted.add(alias);
  }
  return table::without_summary_rows({text, source, wanted, options});
}

inline Columns parse_columns(const std::string& text, const std::string& source,
                             std::span<const Role> roles, std::string_view assignments,
                             const table::Options& options = {}) {
  return select_columns(table_of(text, source, roles, options), roles, assignments, {}).columns;
}

template <class Read>
void expect_refusal(Read read, const std::string& part) {
  try {
    read();
    ADD_FAILURE() << "Accepted, but expected: " << part;
  } catch (const InputError& error) {
    const std::string message = error.what();
    EXPECT_NE(message.find(part), std::string::npos) << message << "\nlacks: " << part;
  }
}

}  // namespace tercet
