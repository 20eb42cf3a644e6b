tercet_test(backends_test SOURCES conformance_test.cpp LIBRARIES tercet_run)

if(NOT TERCET_HAS_CUDA)
  return()
endif()

# These need the CUDA toolkit, but no driver.
tercet_test(toolkit_test
  SOURCES curand_philox.cpp nvrtc_test.cpp philox_test.cpp registers_test.cpp
  LIBRARIES CUDA::nvrtc)
add_dependencies(toolkit_test tercet_cuda)
# cuRAND and Random123 define the same names.
set_source_files_properties(curand_philox.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_include_directories(toolkit_test SYSTEM PRIVATE ${TERCET_LIBCUDACXX_INCLUDE_DIR})
target_compile_definitions(toolkit_test PRIVATE
  TERCET_CUDA_BUILD_DIR="${PROJECT_BINARY_DIR}/cuda"
  TERCET_CURAND_INCLUDE_DIR="${TERCET_CURAND_INCLUDE_DIR}"
  TERCET_LIBCUDACXX_INCLUDE_DIR="${TERCET_LIBCUDACXX_INCLUDE_DIR}")
