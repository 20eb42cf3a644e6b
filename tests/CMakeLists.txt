include(GoogleTest)

set(TERCET_SHARED_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Public data sets; the tests that read them skip when it is absent")

# tercet_test(NAME SOURCES ... LIBRARIES ...) builds one test program.
function(tercet_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE tercet_base GTest::gtest_main ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O1)  # Test code builds in half the time.
  target_compile_definitions(${name} PRIVATE TERCET_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             TERCET_SHARED_DATA="${TERCET_SHARED_DATA}")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300)
endfunction()

# Every folder with a CMakeLists.txt.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
