tercet_part(diagnostics)
target_link_libraries(tercet_diagnostics PUBLIC tercet_base PRIVATE tercet_cpu deps::Eigen3 deps::xsimd)
