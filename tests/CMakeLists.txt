include(GoogleTest)

set(TERCET_SHARED_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Public data sets; the tests that read them skip when it is absent")

# tercet_test(NAME [SOURCES ...] LIBRARIES ...) builds one test program, by default of the folder.
function(tercet_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES)
    file(GLOB arg_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_executable(${name} ${arg_SOURCES})
  tercet_join_sources(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE tercet_base GTest::gtest_main ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O1)  # Test code builds in half the time.
  target_compile_definitions(${name} PRIVATE TERCET_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             TERCET_SHARED_DATA="${TERCET_SHARED_DATA}")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600)
endfunction()

# Before GCC 14 a sanitizer cannot start under the address randomisation of recent kernels.
macro(tercet_run_tests_without_randomized_addresses)
  execute_process(COMMAND setarch -R true RESULT_VARIABLE setarch_status OUTPUT_QUIET ERROR_QUIET)
  if(setarch_status EQUAL 0)
    set(CMAKE_CROSSCOMPILING_EMULATOR setarch -R)
  endif()
endmacro()

tercet_test(layers_test SOURCES layers_test.cpp)
tercet_add_folders()
