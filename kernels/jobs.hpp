// Every job that backends run. A new sampler adds its job to this list, and touches no backend.
#pragma once

#include "kernels/anneal.hpp"
#include "kernels/ensemble.hpp"
#include "kernels/evaluate.hpp"
#include "kernels/grid.hpp"
#include "kernels/hamiltonian/hmc.hpp"
#include "kernels/importance.hpp"
#include "kernels/nuts.hpp"
#include "kernels/walk.hpp"

namespace tercet {

template <template <class...> class List>
using JobList =
    List<EvaluateJob<Space::unit>, EvaluateJob<Space::natural>, EvaluateJob<Space::unconstrained>,
         EvaluateJob<Space::collapsed>, NutsJob, HmcJob, EnsembleJob, WalkJob, ImportanceJob,
         GridJob, AnnealJob<Space::natural>, AnnealJob<Space::unconstrained>>;

}  // namespace tercet
