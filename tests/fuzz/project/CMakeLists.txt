# The fuzzers, which scripts/fuzz builds apart from the rest, with Clang. Each NAME.cpp one folder
# up gets the table reader, and the files that it lists on lines "// Sources: ...".
cmake_minimum_required(VERSION 3.25)
project(tercet_fuzz LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
set(CMAKE_CXX_STANDARD 20)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
include_directories(${root})
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

file(GLOB table_sources CONFIGURE_DEPENDS ${root}/host/io/table/*.cpp)
add_library(table STATIC ${table_sources})
set_target_properties(table PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(table PUBLIC fmt::fmt csv utf8proc z)

file(GLOB fuzzers CONFIGURE_DEPENDS ${root}/tests/fuzz/*.cpp)
foreach(fuzzer ${fuzzers})
  cmake_path(GET fuzzer STEM name)
  file(STRINGS ${fuzzer} line REGEX "^// (Sources:|[^ ]+\\.cpp)")  # clang-format may wrap the list.
  string(REGEX MATCHALL "[^ ;]+\\.cpp" sources "${line}")
  list(TRANSFORM sources PREPEND ${root}/)
  add_executable(${name} ${fuzzer} ${sources})
  target_link_libraries(${name} PRIVATE table Eigen3::Eigen)
endforeach()
