add_library(tercet_diagnostics STATIC
  autocovariance.cpp chains.cpp half_chains.cpp mixing.cpp mode_partition.cpp mode_summary.cpp
  normal_scores.cpp pareto.cpp peaks.cpp principal_axes.cpp sort.cpp valley.cpp weighted.cpp)
target_link_libraries(tercet_diagnostics PUBLIC tercet_base PRIVATE deps::Eigen3 deps::xsimd)
