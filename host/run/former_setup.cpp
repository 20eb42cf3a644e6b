#include "host/run/former_setup.hpp"

#include "host/run/period_range.hpp"
#include "host/table/roles.hpp"

namespace tercet {

std::optional<Setup> former_setup(const Setup& setup) {
  if (!setup.data.columns.contains("z_hel") ||
      table::parse_assignments(setup.request.columns).contains("z_hel"))
    return before_widening(setup);
  Data data = setup.data;
  data.columns.erase("z_hel");
  return set_up(setup.request, std::move(data));
}

}  // namespace tercet
