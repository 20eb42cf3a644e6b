// The readable form of a result, on standard output.
#pragma once

#include <span>
#include <string>

#include "host/app/run/summary.hpp"
#include "host/stats/result.hpp"

namespace tercet {

void print_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                     const PointCloud& draws);

std::string format_verdict(const Verdict& verdict);
void print_verdict(const Findings& findings);

// Prints the summary or the report, and returns the exit status. A merge of saved runs has no
// set-up. The histograms are of `draws`, or else of the record's own.
int print_result(const RunRecord& record, bool as_json, const Setup* setup,
                 const Draws* draws = nullptr);

// Such as "cpu (avx2, 4 lanes, 2 threads)".
std::string describe_device(std::string_view device, int threads);

}  // namespace tercet
