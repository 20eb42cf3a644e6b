cmake_minimum_required(VERSION 3.25)
project(tercet VERSION 0.1.0 LANGUAGES CXX)

option(TERCET_CUDA "Build the CUDA backend when nvcc is found" ON)
option(TERCET_TESTS "Build the tests" ON)
option(TERCET_WERROR "Treat compiler warnings as errors" OFF)
set(TERCET_ARCH native CACHE STRING "The -march value, which sets the SIMD width")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/Dependencies.cmake)

# Include root and compiler flags of every target.
add_library(tercet_base INTERFACE)
target_include_directories(tercet_base INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(tercet_base INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-march=${TERCET_ARCH} -fno-math-errno -Wall -Wextra
                            $<$<BOOL:${TERCET_WERROR}>:-Werror>>)
target_link_libraries(tercet_base INTERFACE deps::Random123 Threads::Threads)

add_subdirectory(host)

if(TERCET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
