tercet_test(numerics_test
  SOURCES adaptive_test.cpp cholesky_test.cpp gaussian_process_test.cpp hidden_markov_test.cpp
          interpolation_test.cpp kepler_test.cpp mistakes_test.cpp
  LIBRARIES deps::Eigen3 deps::xsimd)
target_compile_definitions(numerics_test PRIVATE TERCET_CHECK_MODEL)
# It runs for seconds, and has many templates. At -O0, GCC cannot compile xsimd 8 for AVX-512.
target_compile_options(numerics_test PRIVATE -Og)

tercet_test(numerics_gpu_test SOURCES gpu_test.cpp LIBRARIES tercet_host)
add_dependencies(numerics_gpu_test tercet)
target_compile_definitions(numerics_gpu_test PRIVATE TERCET_PROGRAM="$<TARGET_FILE:tercet>")
