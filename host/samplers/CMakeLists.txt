add_library(tercet_samplers STATIC
  chain_run.cpp
  context.cpp
  draws.cpp
  ensemble.cpp
  evaluations.cpp
  grid/mesh.cpp
  grid/quadrature.cpp
  grid/run.cpp
  grid/scan_check.cpp
  nested/clusters.cpp
  nested/descent.cpp
  nested/importance.cpp
  nested/run.cpp
  nuts/chains.cpp
  nuts/metric.cpp
  nuts/run.cpp
  nuts/warmup.cpp
  sample.cpp
  settings.cpp
  verdict.cpp)
target_link_libraries(tercet_samplers PUBLIC tercet_cpu tercet_diagnostics PRIVATE deps::Eigen3 deps::fmt)
