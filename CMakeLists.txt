cmake_minimum_required(VERSION 3.25)
project(tercet VERSION 0.1.0 LANGUAGES CXX)

option(TERCET_CUDA "Build the CUDA backend when nvcc is found" ON)
option(TERCET_TESTS "Build the tests" ON)
option(TERCET_PYTHON "Build the Python package" OFF)
option(TERCET_WERROR "Treat compiler warnings as errors" OFF)
option(TERCET_UNITY "Compile the sources of each folder as one" ON)
option(TERCET_PORTABLE "Build to pass on: code for more cards and, in a wheel, for any x86-64 CPU" OFF)
set(TERCET_ARCH native CACHE STRING "The -march value, which sets the SIMD width")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The same objects make the shared library.

include(cmake/Architectures.cmake)
if(TERCET_ARCH STREQUAL levels)
  tercet_choose_cpu_levels()
else()
  set(TERCET_WIDER_ARCHES "")
endif()

if(TERCET_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(TERCET_CUDA AND CMAKE_CUDA_COMPILER)
  set(TERCET_HAS_CUDA ON)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    tercet_choose_cuda_architectures()
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # As in Debian 12. It does not know nvcc's flag.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  find_package(CUDAToolkit 12.8 REQUIRED)
endif()

include(cmake/Dependencies.cmake)

# Include root and compiler flags of every target.
add_library(tercet_base INTERFACE)
set(wider_arch $<TARGET_PROPERTY:TERCET_WIDER_ARCH>)  # See python/CMakeLists.txt.
target_include_directories(tercet_base INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(tercet_base INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-march=$<IF:$<BOOL:${wider_arch}>,${wider_arch},${TERCET_ARCH}>
                            -fno-math-errno -ffp-contract=fast
                            -fno-semantic-interposition -Wall -Wextra
                            $<$<BOOL:${TERCET_WERROR}>:-Werror>>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # It raises these falsely inside its own AVX-512 headers.
  target_compile_options(tercet_base INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Wno-uninitialized -Wno-maybe-uninitialized>)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # GCC notes each argument that it passes otherwise than GCC 9 did.
  target_compile_options(tercet_base INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)
endif()
# Where memory allows a gigabyte for each job, GCC collects its garbage later and ends sooner.
cmake_host_system_information(RESULT machine QUERY TOTAL_PHYSICAL_MEMORY NUMBER_OF_LOGICAL_CORES)
list(JOIN machine / mib_per_core)
math(EXPR mib_per_core ${mib_per_core})
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND mib_per_core GREATER 3000)
  target_compile_options(tercet_base INTERFACE $<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=1048576>)
endif()
target_link_libraries(tercet_base INTERFACE Threads::Threads)

# Most of the time for a single source goes to the headers that it shares with its neighbours.
function(tercet_join_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TERCET_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    if(join_all_as)
      set(folder ${join_all_as})
    endif()
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Everything of host/, problems/ and cuda/. tests/layers_test.cpp keeps their includes in order.
add_library(tercet_host STATIC)
set_target_properties(tercet_host PROPERTIES LINKER_LANGUAGE CXX)
target_compile_definitions(tercet_host PUBLIC TERCET_VERSION="${PROJECT_VERSION}")
target_link_libraries(tercet_host PUBLIC tercet_base tercet_cuda deps::fmt deps::nlohmann_json deps::xsimd
                                  PRIVATE deps::csv deps::utf8proc deps::z ${CMAKE_DL_LIBS})

# Adds every folder here that has a CMakeLists.txt.
function(tercet_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# tercet_part(NAME) compiles the sources in this folder and below as tercet_NAME, a part of
# tercet_host. A subfolder with a CMakeLists.txt of its own is left to that. With AS_ONE, the
# subfolders are joined too, so no two of the part's sources can share a private name.
function(tercet_part name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    file(GLOB_RECURSE others ${folder}/*.cpp)
    list(REMOVE_ITEM sources ${others})
  endforeach()
  add_library(tercet_${name} OBJECT ${sources})
  set(join_all_as "")
  if(AS_ONE IN_LIST ARGN)
    set(join_all_as ${name})
  endif()
  tercet_join_sources(tercet_${name} ${sources})
  target_compile_definitions(tercet_${name} PRIVATE TERCET_VERSION="${PROJECT_VERSION}")
  target_link_libraries(tercet_${name} PRIVATE tercet_base deps::CLI11 deps::csv deps::Eigen3 deps::fmt
                        deps::nlohmann_json deps::utf8proc deps::xsimd deps::z)
  target_sources(tercet_host PRIVATE $<TARGET_OBJECTS:tercet_${name}>)
  tercet_add_folders()
endfunction()

# For parts whose hot loops are Eigen's or short. -O3 would spend its time on the cold code.
function(tercet_optimize_lightly target)
  target_compile_options(${target} PRIVATE -O2 -ftree-vectorize)
endfunction()

# Lets dot products use SIMD. Without peeling, a sum's order cannot depend on an address. Such
# sources must not use Lanes: on SSE2 xsimd rounds by (x + 2^52) - 2^52, which would fold to x.
function(tercet_reorder_sums)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS
    "-fassociative-math;-fno-signed-zeros;-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:--param=vect-max-peeling-for-alignment=0>")
endfunction()

add_subdirectory(bench)
add_subdirectory(cuda)
add_subdirectory(host)
add_subdirectory(problems)
if(TERCET_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  add_subdirectory(python)
endif()

if(TERCET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
