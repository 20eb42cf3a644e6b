// What a model needs from a table.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace tercet {

enum class ValueRange { finite, positive, time };

// An alias that does not hold the role's values while the corrections to it stand in other columns.
struct RawColumn {
  std::string alias = {};
  std::vector<std::string> corrections = {};
  std::string reason = {};
};

struct Role {
  std::string name;
  std::vector<std::string> aliases;  // Other header names that mean this role, in lower case.
  ValueRange range = ValueRange::finite;
  bool required = true;  // An optional role is read where the table has a column for it.
  RawColumn raw = {};
};

// Values by role name, all of one length.
using Columns = std::map<std::string, std::vector<double>>;

// What a built-in model fits.
struct Data {
  Columns columns;
  bool is_reference = false;
  // By rows, or empty. It adds to the squared errors, if the columns hold errors.
  std::vector<double> covariance = {};
  int harmonics = 1;
};

}  // namespace tercet
