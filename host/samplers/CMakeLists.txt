tercet_part(samplers)
target_link_libraries(tercet_samplers PUBLIC tercet_cpu tercet_diagnostics PRIVATE deps::Eigen3 deps::fmt)
