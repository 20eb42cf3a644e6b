// The table that a request names, wherever it is. Faults throw InputError.
#pragma once

#include "host/models/setup.hpp"

namespace tercet {

// The text of --columns, such as "z=2,mu=mb", by role.
std::map<std::string, std::string> parse_assignments(std::string_view text);

std::string read_data_file(const ModelRequest& request);

// Without its summary rows. `wanted` adds to the names in the request, and `text` is that of the
// file, if it has been read.
table::Table open_table(const ModelRequest& request, table::Wanted wanted = {},
                        std::optional<std::string> text = {});

}  // namespace tercet
