tercet_test(backends_test
  SOURCES conformance_test.cpp device_choice_test.cpp simulated_test.cpp whole_runs_test.cpp
  LIBRARIES tercet_host)
tercet_test(statistics_test SOURCES statistics_test.cpp LIBRARIES tercet_host)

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
    tercet_test(sanitized_test SOURCES short_runs_test.cpp ${simulated} LIBRARIES tercet_host)
  endblock()
  target_compile_options(sanitized_test PRIVATE ${sanitizers})
  target_link_options(sanitized_test PRIVATE ${sanitizers})
endif()

tercet_test(toolkit_search_test SOURCES toolkit_search_test.cpp LIBRARIES tercet_cuda)

if(NOT TERCET_HAS_CUDA)
  return()
endif()

# These need the CUDA toolkit, but no driver.
tercet_test(toolkit_test
  SOURCES nvrtc_test.cpp philox_test.cpp registers_test.cpp
  LIBRARIES tercet_cuda CUDA::toolkit)
tercet_test(graph_kernel_test SOURCES graph_kernel_test.cpp LIBRARIES tercet_host)

# cuRAND's header needs those of libcu++, which CUDA 13 keeps in a folder of their own.
find_path(TERCET_LIBCUDACXX_INCLUDE_DIR nv/target HINTS ${CUDAToolkit_INCLUDE_DIRS}
          PATH_SUFFIXES cccl REQUIRED)
target_include_directories(toolkit_test SYSTEM PRIVATE ${TERCET_LIBCUDACXX_INCLUDE_DIR})
target_compile_definitions(toolkit_test PRIVATE TERCET_CUDA_BUILD_DIR="${PROJECT_BINARY_DIR}/cuda")
