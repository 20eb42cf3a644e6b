// How a model and its passes refer to data and parameters.
#pragma once

#include "kernels/portable.hpp"

namespace tercet::model {

// Data as a pass hands them out. For indices the width is their range, and for an integer its
// value.
struct Slot {
  const double* values;
  int height;
  int width;
  int index;
};

enum class DataKind {
  number,
  integer,
  column,
  matrix,
  indices_from_0,
  indices_from_1,
  categories,
  // Three runs of its height: the values, each row's place among the missing ones or -1, and the
  // rows that are present followed by those that are not. The width counts the missing ones.
  column_with_gaps
};

struct Key {
  const char* text;
  u32 hash = 2166136261;  // FNV-1a.

  TERCET_HD consteval Key(const char* literal) : text(literal) {
    for (; *literal != '\0'; ++literal)
      hash = (hash ^ static_cast<unsigned char>(*literal)) * 16777619;
  }

  // Parameters, and data of each kind, may share a name.
  TERCET_HD double for_parameter() const { return 16.0 * hash; }
  TERCET_HD double for_data(DataKind kind) const {
    return 16.0 * hash + 1 + static_cast<int>(kind);
  }
  TERCET_HD static bool is_for_parameter(double key) { return static_cast<i64>(key) % 16 == 0; }
};

// A named scalar, or one element of a named vector. `labels` is a slot of categories, or -1. In a
// matrix the elements count by rows, and the labels name those.
struct Name {
  Key key;
  int element = -1;
  int labels = -1;
  int columns = 0;
};

enum class OutputKind { parameter, derived };

// Structure that samplers can use. All but `smooth` describe the latest parameter.
enum class Annotation { coefficient, frequency, smooth, centered, centerable, whole };

}  // namespace tercet::model
