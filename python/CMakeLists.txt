# The module _core is loader.cpp, which opens an engine: a shared library with the bindings and all
# of Tercet. There is one for TERCET_ARCH, and one for each of TERCET_WIDER_ARCHES.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
nanobind_build_library(nanobind-static AS_SYSINCLUDE)
target_compile_options(nanobind-static PRIVATE -O2)
tercet_notice(nanobind ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/*
              ${nanobind_ROOT}/../../nanobind-*.dist-info/LICENSE*)
tercet_notice_in_header(nanobind/robin_map ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h)

# The package works from the build folder, with PYTHONPATH set to this folder there.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tercet)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tercet tercet/*.py
     tercet/_tracing tercet/figures)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tercet/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
add_library(tercet_bindings OBJECT ${sources})
tercet_join_sources(tercet_bindings ${sources})
target_link_libraries(tercet_bindings PUBLIC nanobind-static tercet_host)
target_compile_options(tercet_bindings PRIVATE -O1 -fvisibility=hidden)

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)

# Objects that are given here take the place of the same ones in the static libraries.
function(add_engine arch)
  set(name tercet_engine_${arch})
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE tercet_bindings)
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME engine-${arch} INSTALL_RPATH $ORIGIN
                                           LIBRARY_OUTPUT_DIRECTORY ${package}/lib)
  install(TARGETS ${name} RUNTIME_DEPENDENCY_SET engine_libraries LIBRARY DESTINATION tercet/lib ${in_wheel})
  add_dependencies(tercet_python ${name})
endfunction()

# A copy of one part for a wider instruction set. Eigen's code and alignment depend on that, so the
# copy has its own in another namespace.
function(add_wider_part name part arch)
  get_target_property(sources ${part} SOURCES)
  add_library(${name} OBJECT ${sources})
  tercet_join_sources(${name} ${sources})
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES)
    get_property(value TARGET ${part} PROPERTY ${property})
    set_property(TARGET ${name} PROPERTY ${property} ${value})
  endforeach()
  target_compile_definitions(${name} PRIVATE Eigen=WideEigen)
  set_target_properties(${name} PROPERTIES TERCET_WIDER_ARCH ${arch})
  foreach(source ${sources})
    get_source_file_property(options ${source} TARGET_DIRECTORY ${part} COMPILE_OPTIONS)
    if(options)
      set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
    endif()
  endforeach()
endfunction()

set(widest_first ${TERCET_ARCH} ${TERCET_WIDER_ARCHES})
list(REVERSE widest_first)
list(JOIN widest_first "\",\"" widest_first)
add_library(tercet_python MODULE loader.cpp)
nanobind_extension(tercet_python)
target_compile_definitions(tercet_python PRIVATE "TERCET_ENGINES=\"${widest_first}\"")
target_link_libraries(tercet_python PRIVATE Python::Module ${CMAKE_DL_LIBS})
set_target_properties(tercet_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
install(TARGETS tercet_python LIBRARY DESTINATION tercet ${in_wheel})
add_engine(${TERCET_ARCH})

# Only the parts that use SIMD lanes or large matrices gain from being compiled again.
foreach(arch ${TERCET_WIDER_ARCHES})
  set(objects "")
  foreach(part cpu graph stats linear direct gibbs grid spectrum)
    if(TARGET tercet_${part})
      add_wider_part(tercet_${part}_${arch} tercet_${part} ${arch})
      list(APPEND objects $<TARGET_OBJECTS:tercet_${part}_${arch}>)
    endif()
  endforeach()
  add_engine(${arch} ${objects})
endforeach()

tercet_install_libraries(engine_libraries DESTINATION tercet/lib ${in_wheel})
install(DIRECTORY ${TERCET_NOTICES} DESTINATION tercet ${in_wheel})
