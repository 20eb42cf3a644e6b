// Gathers all that the figures show into a bundle, so that python/tercet/figures/ only draws.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "host/samplers/context.hpp"

namespace tercet {

// Whether to simulate data for a predictive check. Python does that by itself.
enum class Predicts { never, without_header, always };

// `folder` holds a run or a comparison, and `bundle` is an empty folder. With no `parameters`, a
// few are chosen. Throws InputError.
void gather_figures(const std::filesystem::path& folder, const std::filesystem::path& bundle,
                    const std::vector<std::string>& parameters, ThreadPool& pool,
                    const Progress& progress = {}, Predicts predicts = Predicts::never);

// The summaries and draws of some runs, for one corner plot. Throws InputError.
void gather_overlay(std::span<const std::string> folders, const std::filesystem::path& bundle);

}  // namespace tercet
