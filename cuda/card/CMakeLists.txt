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
