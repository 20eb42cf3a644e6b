// The columns of a time series.
#pragma once

#include "host/io/columns.hpp"

namespace tercet {

inline std::vector<Role> time_series_roles() {
  return {
      {"t",
       {"time", "jd", "mjd", "bjd", "hjd", "rjd", "bjd_tdb", "epoch", "date", "datetime",
        "timestamp", "date_obs", "utc"},
       ValueRange::time},
      {"y",
       {"mag", "magnitude", "flux", "fluxcal", "rv", "vrad", "vel", "velocity", "mnvel", "value"}},
      {"y_err",
       {"yerr", "dy", "err", "error", "sigma", "magerr", "mag_err", "e_mag", "flux_err", "fluxerr",
        "fluxcalerr", "rv_err", "rverr", "e_rv", "svrad", "errvel"},
       ValueRange::positive,
       false},
  };
}

}  // namespace tercet
