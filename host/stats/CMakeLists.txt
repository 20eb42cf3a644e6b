tercet_part(diagnostics)
target_link_libraries(tercet_diagnostics PUBLIC tercet_base tercet_cpu PRIVATE deps::Eigen3 deps::xsimd)
