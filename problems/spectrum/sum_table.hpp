// The sinusoid's likelihood at a cost that does not grow with the rows. Its sums over the rows are
// band-limited in f, so a table with two frequencies for each cycle over the span holds them all.
#pragma once

#include <memory>
#include <vector>

#include "host/base/interrupt.hpp"
#include "host/base/thread_pool.hpp"
#include "host/cpu/batch_function.hpp"
#include "problems/spectrum/row_weights.hpp"

namespace tercet {

// Where a table must answer.
struct TableDomain {
  std::vector<Prior> axes;            // Of f, and of the jitter if that is free.
  std::vector<Interval> frequencies;  // In rising order.
  Interval jitter_squares;
};

// It knows only the collapsed space. It is null if it would not fit in memory, or if so many calls
// of the likelihood itself would take less time. The series must outlive it.
std::unique_ptr<BatchFunction> tabulate_sums(const TimeSeries& series, const TableDomain& domain,
                                             double calls, ThreadPool& pool,
                                             const Interrupt& interrupt);

}  // namespace tercet
