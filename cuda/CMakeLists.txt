if(NOT TERCET_HAS_CUDA)
  add_library(tercet_cuda STATIC absent.cpp)
  target_link_libraries(tercet_cuda PUBLIC tercet_base)
  return()
endif()

add_library(tercet_cuda STATIC cuda_backend.cu runtime.cu)
# The static runtime loads the driver on first use, so the program starts without one.
target_link_libraries(tercet_cuda PUBLIC tercet_base PRIVATE CUDA::cudart_static)
target_compile_options(tercet_cuda PRIVATE $<$<BOOL:${TERCET_WERROR}>:--Werror=all-warnings>)

target_compile_options(tercet_cuda PRIVATE --resource-usage)
set_property(TARGET tercet_cuda PROPERTY CUDA_COMPILER_LAUNCHER
             ${PROJECT_SOURCE_DIR}/cmake/record-ptxas ${CMAKE_CUDA_COMPILER_LAUNCHER})
