add_library(tercet_samplers STATIC
  chain_run.cpp context.cpp draws.cpp evaluations.cpp gradient_check.cpp mode_map.cpp
  outputs.cpp periodic.cpp review.cpp
  sample.cpp settings.cpp survey.cpp verdict.cpp
  ensemble/ladder.cpp ensemble/run.cpp ensemble/walkers.cpp
  grid/mesh.cpp grid/quadrature.cpp grid/rejection.cpp grid/run.cpp grid/scan.cpp
  nested/clusters.cpp nested/descent.cpp nested/importance.cpp nested/proposal.cpp
  nested/repeats.cpp nested/run.cpp nested/weighted_points.cpp
  nuts/chains.cpp nuts/metric.cpp nuts/run.cpp nuts/warmup.cpp)
target_link_libraries(tercet_samplers PUBLIC tercet_cpu tercet_diagnostics PRIVATE deps::Eigen3 deps::fmt)
