// From version 13, GCC's optimiser can falsely report an overflow in the big integers of fmt 9,
// although it is a system header. Including fmt here first silences that for its code alone.
#pragma once

// These come first, so that the warnings stay on for our own calls of them.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <string>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#include <fmt/format.h>
#pragma GCC diagnostic pop
