tercet_part(linear)
target_link_libraries(tercet_linear PUBLIC tercet_cuda tercet_host_base tercet_samplers tercet_table deps::fmt PRIVATE deps::Eigen3)
# Lets dot products use SIMD. Without peeling, a sum's order cannot depend on an address.
# These must not use Lanes: on SSE2 xsimd rounds by (x + 2^52) - 2^52, which would fold to x.
set_source_files_properties(wide_horseshoe.cpp wide_step.cpp PROPERTIES COMPILE_OPTIONS
  "-fassociative-math;-fno-signed-zeros;-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:--param=vect-max-peeling-for-alignment=0>")
