// The columns of a table of supernovae.
#pragma once

#include "host/io/columns.hpp"

namespace tercet {

inline std::vector<Role> supernova_roles() {
  return {
      {"z", {"redshift", "zcmb", "z_cmb", "zhd"}, ValueRange::positive},
      {"mu",
       {"distmod", "distance_modulus", "modulus", "mu_sh0es", "mb"},
       ValueRange::finite,
       true,
       {"mb",
        {"x1", "colo", "c", "stretch"},
        "is a peak magnitude that its stretch and colour have yet to correct. Add the column mu = "
        "mb + alpha x1 - beta color - M"}},
      {"mu_err",
       {"dmu", "muerr", "mu_error", "e_mu", "sigma_mu", "distmod_err", "mu_sh0es_err_diag", "dmb",
        "err", "error", "sigma"},
       ValueRange::positive},
      {"z_hel", {"z_helio", "redshift_helio"}, ValueRange::positive, false},
  };
}

}  // namespace tercet
