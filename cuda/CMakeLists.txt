if(NOT TERCET_HAS_CUDA)
  add_library(tercet_cuda STATIC absent.cpp)
  target_link_libraries(tercet_cuda PUBLIC tercet_base)
  return()
endif()

add_library(tercet_cuda STATIC cuda_backend.cu linear_accelerator.cu linear_backend.cu nvrtc.cpp runtime.cu)
# The static runtime loads the driver on first use, so the program starts without one.
target_link_libraries(tercet_cuda PUBLIC tercet_base PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
target_compile_options(tercet_cuda PRIVATE
  $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${TERCET_WERROR}>>:--Werror=all-warnings>)

target_compile_options(tercet_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--resource-usage>)
set_property(TARGET tercet_cuda PROPERTY CUDA_COMPILER_LAUNCHER
             ${PROJECT_SOURCE_DIR}/cmake/record-ptxas ${CMAKE_CUDA_COMPILER_LAUNCHER})

# CUDA 13 keeps the libcu++ headers in a folder of their own.
find_path(TERCET_LIBCUDACXX_INCLUDE_DIR nv/target HINTS ${CUDAToolkit_INCLUDE_DIRS}
          PATH_SUFFIXES cccl REQUIRED)
find_path(TERCET_CURAND_INCLUDE_DIR curand_philox4x32_x.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
set_source_files_properties(nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS
  "TERCET_NVRTC_LIBRARY=\"${CUDA_nvrtc_LIBRARY}.${CUDAToolkit_VERSION_MAJOR}\";\
TERCET_CURAND_INCLUDE_DIR=\"${TERCET_CURAND_INCLUDE_DIR}\";\
TERCET_LIBCUDACXX_INCLUDE_DIR=\"${TERCET_LIBCUDACXX_INCLUDE_DIR}\"")
set_source_files_properties(linear_accelerator.cu PROPERTIES COMPILE_DEFINITIONS
  "TERCET_CUBLAS_LIBRARY=\"${CUDA_cublas_LIBRARY}.${CUDAToolkit_VERSION_MAJOR}\"")
