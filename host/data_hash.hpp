#pragma once

#include "host/base/format_1_hashes.hpp"
