// An adaptive grid over the parameters that cannot be integrated out.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "host/base/input_error.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

// A grid would not be exact here. The message says why.
class GridRefusal : public InputError {
 public:
  using InputError::InputError;
};

// The part of a period search's posterior that lies between the meshed peaks.
struct Floor {
  struct Node {
    double point[2];
    double log_volume;
  };

  std::vector<GridCell> cells;  // In rising order. They have masses and ceilings, but no nodes.
  int samples = 0;              // Cells that are picked by mass, and stand for all in the moments.
  std::vector<Node> nodes;      // Of those.
  double log_mass = -infinity();
  double log_error = -infinity();
};

struct Mesh {
  std::vector<GridCell> cells;  // Those that hold any mass, all resolved.
  i64 evaluated_cells = 0;
  double log_z = 0;
  double relative_error = 0;

  // These three are only for build_screened_mesh(). The floor counts in ln Z and its error.
  i64 strips = 0;
  Floor floor = {};
  std::shared_ptr<Backend> table = {};  // A faster form of the likelihood, within the cells.

  // On the table, if there is one.
  void run(RunContext& context, const AnyJob& job) const;
  void evaluate(RunContext& context, Evaluations& at) const;
};

i64 most_grid_cells();

[[noreturn]] void refuse_grid_size(std::string_view cause);

// Throws GridRefusal if there are too many axes, or the linear parameters' priors do not suit.
void require_grid_fits(const Target& target);

// Throws GridRefusal once the run has reached its limit on time or calls.
void require_within_limits(const RunContext& context);

// How far the grid follows a normal prior's tails, in sds.
double grid_reach(const Parameter& parameter);

// A coarse mesh misses no peak either, but stops once ln Z is good to 0.01.
enum class Fineness { fine, coarse };

// A fine grid's draws are enough to show a mode that holds 0.1%.
double fewest_grid_draws(Fineness fineness);

// Throws GridRefusal.
Mesh build_mesh(RunContext& context, Fineness fineness = Fineness::fine);

// The same within some stretches of the scanned parameter's natural coordinate, for a mesh that
// has its floor and its table.
void refine_peaks(RunContext& context, std::span<const Interval> peaks, Fineness fineness,
                  Mesh& mesh);

}  // namespace tercet
