# Each library comes from the first of: the folder that scripts/bundle-dependencies fills for
# offline machines, an installed package, a pinned download. Each is the target deps::NAME.
include(FetchContent)
include(${CMAKE_CURRENT_LIST_DIR}/Notices.cmake)

set(TERCET_BUNDLE "" CACHE PATH "Folder made by scripts/bundle-dependencies")
if(TERCET_BUNDLE AND NOT IS_DIRECTORY ${TERCET_BUNDLE}/share/doc)
  message(FATAL_ERROR "${TERCET_BUNDLE} is not a bundle of this version. Make one with scripts/bundle-dependencies.")
endif()
find_package(Threads REQUIRED)

function(tercet_header_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NOTICE;PACKAGE;TARGET;HEADER;GIT;TAG;INCLUDE;HEADER_ONLY" "")
  add_library(deps::${name} INTERFACE IMPORTED GLOBAL)
  if(TERCET_BUNDLE)
    set(headers ${TERCET_BUNDLE}/include)
  elseif(arg_TARGET)
    find_package(${name} QUIET)
    if(TARGET ${arg_TARGET})
      target_link_libraries(deps::${name} INTERFACE ${arg_TARGET})
      # Its CMake package is in PREFIX/share or PREFIX/lib.
      file(REAL_PATH ${${name}_DIR} package_folder)
      string(REGEX REPLACE "^(.*)/(share|lib|lib64)/.*" "\\1" prefix ${package_folder})
      tercet_installed_notice(${arg_NOTICE} ${arg_PACKAGE} ${prefix}/include)
      return()
    endif()
  else()
    find_path(${name}_INCLUDE_DIR ${arg_HEADER})
    set(headers ${${name}_INCLUDE_DIR})
  endif()
  if(headers)
    tercet_installed_notice(${arg_NOTICE} ${arg_PACKAGE} ${headers})
  else()
    # A SOURCE_SUBDIR that does not exist keeps the library's own build out of ours.
    FetchContent_Declare(${name} GIT_REPOSITORY ${arg_GIT} GIT_TAG ${arg_TAG} GIT_SHALLOW ON
                         SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    FetchContent_GetProperties(${name} SOURCE_DIR source)
    set(headers ${source}/${arg_INCLUDE})
    tercet_notice(${arg_NOTICE} ${source}/COPYING* ${source}/LICENSE*)
  endif()
  set(TERCET_${name}_HEADERS ${headers} PARENT_SCOPE)
  target_include_directories(deps::${name} INTERFACE ${headers})
  target_compile_definitions(deps::${name} INTERFACE ${arg_HEADER_ONLY})
endfunction()

# A C library with the header HEADER. A download is built from the SOURCES in its top folder, as a
# shared library if it has a SOVERSION.
function(tercet_c_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NOTICE;PACKAGE;HEADER;GIT;TAG;SOURCES;SOVERSION" "DEFINE")
  set(CMAKE_PREFIX_PATH ${TERCET_BUNDLE} ${CMAKE_PREFIX_PATH})
  # A system's static library may not be fit to go into a shared one.
  set(CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_SHARED_LIBRARY_SUFFIX})
  find_path(${name}_INCLUDE_DIR ${arg_HEADER})
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(deps::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(deps::${name} INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(deps::${name} INTERFACE ${${name}_LIBRARY})
    tercet_installed_notice(${arg_NOTICE} ${arg_PACKAGE} ${${name}_INCLUDE_DIR})
    return()
  endif()
  FetchContent_Declare(${name} GIT_REPOSITORY ${arg_GIT} GIT_TAG ${arg_TAG} SOURCE_SUBDIR sources-only)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source)
  file(GLOB sources ${source}/${arg_SOURCES})
  tercet_notice(${arg_NOTICE} ${source}/COPYING* ${source}/LICENSE*)
  if(arg_SOVERSION)
    add_library(downloaded_${name} SHARED ${sources})
    set_target_properties(downloaded_${name} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${arg_SOVERSION})
  else()
    add_library(downloaded_${name} STATIC ${sources})
  endif()
  target_include_directories(downloaded_${name} SYSTEM PUBLIC ${source})
  target_compile_definitions(downloaded_${name} PRIVATE ${arg_DEFINE})
  add_library(deps::${name} ALIAS downloaded_${name})
endfunction()

# Shared, since the LGPL asks that its users can replace it.
tercet_c_library(csv NOTICE libcsv PACKAGE libcsv-dev HEADER csv.h SOURCES libcsv.c SOVERSION 3
  GIT https://github.com/rgamble/libcsv.git TAG b1d5212831842ee5869d99bc208a21837e4037d5)
tercet_c_library(utf8proc NOTICE utf8proc PACKAGE libutf8proc-dev HEADER utf8proc.h SOURCES utf8proc.c
  GIT https://github.com/JuliaStrings/utf8proc.git TAG v2.8.0)
tercet_c_library(z NOTICE zlib PACKAGE zlib1g-dev HEADER zlib.h SOURCES *.c DEFINE HAVE_UNISTD_H
  GIT https://github.com/madler/zlib.git TAG v1.3.1)
if(TARGET downloaded_csv OR TARGET downloaded_utf8proc OR TARGET downloaded_z)
  enable_language(C)
endif()
tercet_header_library(Eigen3 NOTICE Eigen PACKAGE libeigen3-dev TARGET Eigen3::Eigen INCLUDE .
  GIT https://gitlab.com/libeigen/eigen.git TAG 3.4.0)
# By its header, since the CMake package in Debian 12 asks for a library that does not exist.
tercet_header_library(xsimd NOTICE xsimd PACKAGE libxsimd-dev HEADER xsimd/xsimd.hpp INCLUDE include
  GIT https://github.com/xtensor-stack/xsimd.git TAG 8.1.0)
tercet_header_library(CLI11 NOTICE CLI11 PACKAGE libcli11-dev TARGET CLI11::CLI11 INCLUDE include
  GIT https://github.com/CLIUtils/CLI11.git TAG v2.1.2)
tercet_header_library(fmt NOTICE fmt PACKAGE libfmt-dev TARGET fmt::fmt INCLUDE include HEADER_ONLY FMT_HEADER_ONLY
  GIT https://github.com/fmtlib/fmt.git TAG 9.1.0)
if(TERCET_fmt_HEADERS AND CMAKE_CXX_COMPILER_ID STREQUAL GNU
   AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(deps::fmt INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-include${CMAKE_CURRENT_LIST_DIR}/quiet_fmt.hpp>)
endif()
tercet_header_library(nlohmann_json NOTICE nlohmann_json PACKAGE nlohmann-json3-dev
  TARGET nlohmann_json::nlohmann_json INCLUDE include
  GIT https://github.com/nlohmann/json.git TAG v3.11.2)

if(TERCET_HAS_CUDA)
  tercet_cuda_notice(CCCL nvidia_cuda_cccl cuda-cccl)
  tercet_cuda_notice(CUDA_runtime nvidia_cuda_runtime cuda-cudart)
  foreach(folder ${CUDAToolkit_INCLUDE_DIRS})
    tercet_notice_in_header(CCCL/CUB ${folder}/cub/device/device_radix_sort.cuh)
    tercet_notice_in_header(CCCL/CUB ${folder}/cccl/cub/device/device_radix_sort.cuh)
  endforeach()
endif()

# Installs the shared libraries that the targets of a RUNTIME_DEPENDENCY_SET need, and that another
# machine may lack. The other arguments are those of install(), from DESTINATION on.
function(tercet_install_libraries set)
  install(RUNTIME_DEPENDENCY_SET ${set} ${ARGN}
          PRE_INCLUDE_REGEXES "^lib(fmt|csv|utf8proc|z)\\." PRE_EXCLUDE_REGEXES ".")
  if(TARGET downloaded_csv)
    install(FILES $<TARGET_FILE:downloaded_csv> ${ARGN})
  endif()
endfunction()

if(TERCET_TESTS)
  set(INSTALL_GTEST OFF)
  if(TERCET_BUNDLE)
    add_subdirectory(${TERCET_BUNDLE}/googletest googletest EXCLUDE_FROM_ALL SYSTEM)
  else()
    FetchContent_Declare(GTest GIT_REPOSITORY https://github.com/google/googletest.git
                         GIT_TAG release-1.12.1 GIT_SHALLOW ON FIND_PACKAGE_ARGS)
    FetchContent_MakeAvailable(GTest)
  endif()
endif()
