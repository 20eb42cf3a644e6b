file(GLOB host_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB device_sources CONFIGURE_DEPENDS *.cu)
# In this folder's scope alone, so that the simulated device gets them as C++.
set_source_files_properties(${kernel_lists} PROPERTIES LANGUAGE CUDA)

function(compile_for_cards target)
  target_link_libraries(${target} PUBLIC tercet_base PRIVATE deps::fmt)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--resource-usage $<$<BOOL:${TERCET_WERROR}>:--Werror=all-warnings>>)
  set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER
               ${PROJECT_SOURCE_DIR}/cmake/record-ptxas ${CMAKE_CUDA_COMPILER_LAUNCHER})
endfunction()

add_library(tercet_card STATIC ${host_sources} ${device_sources} ${kernel_lists})
compile_for_cards(tercet_card)
# The static runtime loads the driver on first use, so the program starts without one.
target_link_libraries(tercet_card PRIVATE tercet_cuda CUDA::cudart_static ${CMAKE_DL_LIBS})
target_compile_options(tercet_card PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)

# The tests of registers and spills need machine code, which a build of PTX alone lacks.
set(with_machine_code ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER with_machine_code EXCLUDE REGEX "-virtual$")
if(TERCET_TESTS AND NOT with_machine_code)
  add_library(tercet_card_resources OBJECT ${device_sources} ${kernel_lists})
  compile_for_cards(tercet_card_resources)
  set_target_properties(tercet_card_resources PROPERTIES CUDA_ARCHITECTURES 90-real)
endif()
