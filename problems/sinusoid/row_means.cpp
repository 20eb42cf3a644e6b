#include "problems/sinusoid/row_means.hpp"

#include <algorithm>

#include "host/models/setup.hpp"
#include "kernels/special.hpp"

namespace tercet {

RowMeans sinusoid_means(const Setup& setup, const Columns& rows) {
  std::vector<double> times = rows.at("t");
  for (double& t : times) t -= setup.constants.at("t0");
  return [times, harmonics = setup.request.harmonics](const std::map<std::string, double>& point,
                                                      double* means) {
    std::fill_n(means, times.size(), point.at("offset"));
    for (int k = 1; k <= harmonics; ++k) {
      const std::string number = k > 1 ? std::to_string(k) : "";
      const double a = point.at('a' + number);
      const double b = point.at('b' + number);
      const double frequency = k * point.at("f");
      for (std::size_t i = 0; i < times.size(); ++i) {
        const auto wave = sincos_turns(frequency * times[i]);
        means[i] += a * wave.sine + b * wave.cosine;
      }
    }
    return point.at("jitter");
  };
}

}  // namespace tercet
