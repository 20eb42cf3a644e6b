tercet_test(model_test
  SOURCES densities_test.cpp derivatives_test.cpp operations_test.cpp priors_test.cpp
          programs_test.cpp structure_test.cpp tails_test.cpp transforms_test.cpp
  LIBRARIES tercet_host)
target_sources(model_test PRIVATE ${PROJECT_SOURCE_DIR}/host/app/library/sample_program.cpp)

tercet_test(headers_test
  SOURCES cache_test.cpp compiling_test.cpp data_test.cpp examples_test.cpp gpu_test.cpp installed_test.cpp
          pointwise_test.cpp remedies_test.cpp
  LIBRARIES tercet_host)
add_dependencies(headers_test tercet tercet_library)
target_compile_definitions(headers_test PRIVATE TERCET_PROGRAM="$<TARGET_FILE:tercet>"
  TERCET_BUILD_DIR="${PROJECT_BINARY_DIR}" TERCET_CMAKE="${CMAKE_COMMAND}")

tercet_add_folders()
