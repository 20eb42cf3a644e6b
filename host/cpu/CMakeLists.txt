tercet_part(cpu)
target_link_libraries(tercet_cpu PUBLIC tercet_base deps::xsimd PRIVATE deps::Eigen3)
# Lets the samplers' dot products use SIMD. Without peeling, a sum's order cannot depend on an address.
set_source_files_properties(cpu_backend.cpp PROPERTIES COMPILE_OPTIONS
  "-fassociative-math;-fno-signed-zeros;-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:--param=vect-max-peeling-for-alignment=0>")
# A test replaces the pool with a sanitized copy, which needs the watch but no backend.
set_source_files_properties(thread_pool.cpp watch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Apart from the models, whose changes would otherwise compile Eigen's products again.
set_source_files_properties(cpu_device.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
