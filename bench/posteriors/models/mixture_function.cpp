// A generated mixture for ctypes, so that thousands of runs from Python do not wait for NumPy.
#include <algorithm>
#include <cmath>
#include <vector>

#include "mixture_density.hpp"

// The terms are [point][component].
extern "C" void mixture(const double* numbers, const double* points, int count, double* values,
                        double* terms) {
  std::vector<double> work(static_cast<std::size_t>(numbers[0]));
  for (int n = 0; n < count; ++n, points += work.size()) {
    MixtureReader<const double*> reader{numbers};
    bool is_outside = false;
    for (int k = 0; k < reader.edges; ++k) is_outside |= reader.beyond_edge(points) > 0;
    for (int k = 0; k < reader.components; ++k) terms[k] = reader.log_term(points, work);
    const double top = *std::max_element(terms, terms + reader.components);
    double sum = 0;
    for (int k = 0; k < reader.components; ++k) sum += std::exp(*terms++ - top);
    values[n] = is_outside || std::isinf(top) ? -HUGE_VAL : top + std::log(sum);
  }
}
