// The columns of a table of supernovae.
#pragma once

#include "problems/columns.hpp"

namespace tercet {

inline std::vector<Role> supernova_roles() {
  return {
      {"z", {"redshift", "zcmb", "z_cmb", "zhd"}, ValueRange::positive},
      {"mu", {"distmod", "distance_modulus", "modulus", "mu_sh0es", "mb"}},
      {"mu_err",
       {"dmu", "muerr", "mu_error", "e_mu", "sigma_mu", "distmod_err", "mu_sh0es_err_diag", "dmb",
        "err", "error", "sigma"},
       ValueRange::positive},
      {"z_hel", {}, ValueRange::positive, false},
  };
}

}  // namespace tercet
