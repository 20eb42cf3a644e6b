// All that a model's header needs. See docs/guides/own-models.md.
#pragma once

#include "kernels/model/define.hpp"

// A model's header is compiled on its own, where these names should need no prefix.
using namespace tercet::model;
