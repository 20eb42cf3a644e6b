add_library(tercet_diagnostics STATIC
  autocovariance.cpp chains.cpp half_chains.cpp mixing.cpp mode_partition.cpp mode_summary.cpp
  normal_scores.cpp pareto.cpp principal_axes.cpp sort.cpp valley.cpp weighted.cpp)
target_link_libraries(tercet_diagnostics PUBLIC tercet_base PRIVATE deps::Eigen3)

# Headers only: Debian's xsimd target names a library, xtl, that need not exist.
target_include_directories(tercet_diagnostics SYSTEM PRIVATE
  $<TARGET_PROPERTY:deps::xsimd,INTERFACE_INCLUDE_DIRECTORIES>)

# Its inputs are finite, and complex products without checks for NaN make the FFT twice as fast.
set_source_files_properties(autocovariance.cpp PROPERTIES COMPILE_OPTIONS -ffinite-math-only)
