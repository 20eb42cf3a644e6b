file(GLOB host_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB device_sources CONFIGURE_DEPENDS *.cu)
# In this folder's scope alone, so that the simulated device gets them as C++.
set_source_files_properties(${kernel_lists} PROPERTIES LANGUAGE CUDA)

add_library(tercet_card STATIC ${host_sources} ${device_sources} ${kernel_lists})
# The static runtime loads the driver on first use, so the program starts without one.
target_link_libraries(tercet_card PUBLIC tercet_base
                                  PRIVATE tercet_cuda CUDA::cudart_static deps::fmt ${CMAKE_DL_LIBS})
target_compile_options(tercet_card PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--resource-usage $<$<BOOL:${TERCET_WERROR}>:--Werror=all-warnings>>)
set_property(TARGET tercet_card PROPERTY CUDA_COMPILER_LAUNCHER
             ${PROJECT_SOURCE_DIR}/cmake/record-ptxas ${CMAKE_CUDA_COMPILER_LAUNCHER})

# CUDA 13 keeps the libcu++ headers in a folder of their own.
find_path(TERCET_LIBCUDACXX_INCLUDE_DIR nv/target HINTS ${CUDAToolkit_INCLUDE_DIRS}
          PATH_SUFFIXES cccl REQUIRED)
find_path(TERCET_CURAND_INCLUDE_DIR curand_philox4x32_x.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
set_source_files_properties(nvrtc.cpp toolkit.cpp PROPERTIES COMPILE_DEFINITIONS
  "TERCET_NVRTC_LIBRARY=\"${CUDA_nvrtc_LIBRARY}.${CUDAToolkit_VERSION_MAJOR}\";\
TERCET_CUBLAS_LIBRARY=\"${CUDA_cublas_LIBRARY}.${CUDAToolkit_VERSION_MAJOR}\";\
TERCET_CURAND_INCLUDE_DIR=\"${TERCET_CURAND_INCLUDE_DIR}\";\
TERCET_LIBCUDACXX_INCLUDE_DIR=\"${TERCET_LIBCUDACXX_INCLUDE_DIR}\"")
