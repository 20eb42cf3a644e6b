# Which CPUs and cards get code. Each one more costs a minute or two of compiling, so a build serves
# this machine, unless TERCET_PORTABLE is on.

# TERCET_ARCH=levels, as pyproject.toml sets it, becomes this machine's level of x86-64. A portable
# build takes the lowest, and TERCET_WIDER_ARCHES for copies of the hot parts. Unlike "native", a
# level is something that python/loader.cpp can check the CPU for.
function(tercet_choose_cpu_levels)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -march=native -dM -E -x c++ /dev/null
                  OUTPUT_VARIABLE macros ERROR_QUIET)
  set(levels x86-64)
  if(TERCET_PORTABLE)
    list(APPEND levels x86-64-v3 x86-64-v4)
  elseif(macros MATCHES __AVX2__ AND macros MATCHES __FMA__ AND macros MATCHES __BMI2__)
    set(levels x86-64-v3)
    if(macros MATCHES __AVX512VL__)
      set(levels x86-64-v4)
    endif()
  endif()
  message(STATUS "CPU levels: ${levels}")
  list(POP_FRONT levels narrowest)
  set(TERCET_ARCH ${narrowest} PARENT_SCOPE)
  set(TERCET_WIDER_ARCHES ${levels} PARENT_SCOPE)
endfunction()

# Machine code and PTX for the cards that are present. Without one, as on a login node, PTX alone,
# which the driver compiles on first use for any card from sm_75.
function(tercet_choose_cuda_architectures)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE present ERROR_QUIET)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" present "${present}")
  set(chosen "")
  foreach(capability ${present})
    string(REGEX REPLACE "[.\n]" "" architecture ${capability})
    if(architecture GREATER_EQUAL 75 AND known MATCHES "sm_${architecture}\n")
      list(APPEND chosen ${architecture})
    else()
      list(APPEND chosen 75-virtual)
    endif()
  endforeach()
  if(NOT "$ENV{CUDAARCHS}" STREQUAL "")  # CMake itself reads it only in a new build folder.
    set(chosen $ENV{CUDAARCHS})
  elseif(TERCET_PORTABLE)
    set(chosen 75-virtual 80-real 90-real)  # With machine code for the A100 and H100.
  elseif(NOT chosen)
    set(chosen 75-virtual)
  endif()
  list(REMOVE_DUPLICATES chosen)
  message(STATUS "CUDA architectures: ${chosen}")
  set(CMAKE_CUDA_ARCHITECTURES ${chosen} PARENT_SCOPE)
endfunction()
