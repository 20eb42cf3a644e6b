file(GLOB kernel_lists CONFIGURE_DEPENDS kernels/*.cpp)
file(GLOB simulated_sources CONFIGURE_DEPENDS simulated/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")

add_library(tercet_cuda STATIC ${sources} ${simulated_sources} ${kernel_lists})
tercet_join_sources(tercet_cuda ${sources} ${simulated_sources})
# The host's code here only queues work. The simulated kernels set the pace of the tests.
target_compile_options(tercet_cuda PRIVATE -O1)
set_source_files_properties(${kernel_lists} PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(tercet_cuda PUBLIC tercet_base tercet_host PRIVATE tercet_card deps::fmt ${CMAKE_DL_LIBS})

if(TERCET_HAS_CUDA)
  add_subdirectory(card)
else()
  add_library(tercet_card STATIC absent.cpp)
  target_link_libraries(tercet_card PUBLIC tercet_base)
endif()
