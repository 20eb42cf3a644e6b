tercet_test(backends_test
  SOURCES conformance_test.cpp device_choice_test.cpp simulated_test.cpp whole_runs_test.cpp
  LIBRARIES tercet_run)
tercet_test(statistics_test SOURCES statistics_test.cpp LIBRARIES tercet_run)

# The simulated device and all its kernels are compiled again, and take the place of the library's.
include(CheckCXXSourceCompiles)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
block()
  list(JOIN sanitizers " " CMAKE_REQUIRED_FLAGS)
  check_cxx_source_compiles("int main() {}" TERCET_HAS_ASAN)
endblock()
if(TERCET_HAS_ASAN)
  block()
    tercet_run_tests_without_randomized_addresses()
    file(GLOB simulated CONFIGURE_DEPENDS
         ${PROJECT_SOURCE_DIR}/cuda/kernels/*.cpp ${PROJECT_SOURCE_DIR}/cuda/simulated/*.cpp)
    tercet_test(sanitized_test SOURCES short_runs_test.cpp ${simulated} LIBRARIES tercet_run)
  endblock()
  target_compile_options(sanitized_test PRIVATE ${sanitizers})
  target_link_options(sanitized_test PRIVATE ${sanitizers})
endif()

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
