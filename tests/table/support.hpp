// Roles and checks that the table tests share.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "host/table/read_selection.hpp"
#include "problems/input_error.hpp"

namespace tercet {

using Values = std::vector<double>;

inline const std::vector<Role> supernova_roles{
    {"z", {"redshift", "zcmb", "zhd"}, ValueRange::positive},
    {"mu", {"distmod", "mb", "mu_sh0es"}},
    {"mu_err", {"dmu", "dmb"}, ValueRange::positive},
    {"z_hel", {"zhel"}, ValueRange::positive, false}};

inline const std::vector<Role> series_roles{{"t", {"time"}},
                                            {"y", {"mag", "mnvel"}},
                                            {"y_err", {"magerr", "errvel"}, ValueRange::positive}};

inline Columns parse_columns(std::string_view text, std::string_view source,
                             std::span<const Role> roles, std::string_view assignments) {
  return parse_selection(text, source, roles, assignments, {}).columns;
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
