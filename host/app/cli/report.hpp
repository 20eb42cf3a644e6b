// The readable form of a result, on standard output.
#pragma once

#include <span>
#include <string>

#include "host/app/run/summary.hpp"
#include "host/stats/result.hpp"

namespace tercet {

void print_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                     const PointCloud& draws);

void print_verdict(const Findings& findings);

std::string format_run(const Setup& setup, const Run& run);
// Its part from the table of parameters on.
std::string format_outcome(std::span<const std::string> names, const Run& run);
void print_run(const Setup& setup, const Run& run);

// Such as "cpu (avx2, 4 lanes, 2 threads)".
std::string describe_device(std::string_view device, int threads);

}  // namespace tercet
