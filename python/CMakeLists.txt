# The module _core is an empty file that links to the engine, a shared library with the bindings
# and all of Tercet. glibc loads that from the best folder of glibc-hwcaps/ that the CPU can run.
set(TERCET_WIDER_ARCHES "" CACHE STRING "More x86-64 levels to build the engine for")

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
nanobind_build_library(nanobind-static AS_SYSINCLUDE)

# The package works from the build folder, with PYTHONPATH set to this folder there.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tercet)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tercet tercet/*.py
     tercet/figures)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tercet/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
add_library(tercet_bindings OBJECT ${sources})
tercet_join_sources(tercet_bindings ${sources})
target_link_libraries(tercet_bindings PUBLIC nanobind-static tercet_host)
target_compile_options(tercet_bindings PRIVATE -O1 -fvisibility=hidden)

# Objects that are given here take the place of the same ones in the static libraries.
function(add_engine name folder)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE tercet_bindings)
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME tercet_engine INSTALL_RPATH "$ORIGIN;$ORIGIN/../.."
                                           LIBRARY_OUTPUT_DIRECTORY ${package}/${folder})
  install(TARGETS ${name} RUNTIME_DEPENDENCY_SET engine_libraries
          LIBRARY DESTINATION tercet/${folder} COMPONENT python EXCLUDE_FROM_ALL)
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

add_engine(tercet_engine lib)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(tercet_python MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
nanobind_extension(tercet_python)
target_link_libraries(tercet_python PRIVATE -Wl,--no-as-needed tercet_engine)
set_target_properties(tercet_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN/lib
                                               LIBRARY_OUTPUT_DIRECTORY ${package})
install(TARGETS tercet_python LIBRARY DESTINATION tercet COMPONENT python EXCLUDE_FROM_ALL)

# Only the parts that use SIMD lanes or large matrices gain from being compiled again.
foreach(arch ${TERCET_WIDER_ARCHES})
  set(objects "")
  foreach(part cpu stats linear direct gibbs)
    if(TARGET tercet_${part})
      add_wider_part(tercet_${part}_${arch} tercet_${part} ${arch})
      list(APPEND objects $<TARGET_OBJECTS:tercet_${part}_${arch}>)
    endif()
  endforeach()
  add_engine(tercet_engine_${arch} lib/glibc-hwcaps/${arch} ${objects})
  add_dependencies(tercet_python tercet_engine_${arch})
endforeach()

# The libraries that may be shared, and that the wheel's users may lack.
install(RUNTIME_DEPENDENCY_SET engine_libraries DESTINATION tercet/lib COMPONENT python
        EXCLUDE_FROM_ALL PRE_INCLUDE_REGEXES "^lib(fmt|csv|utf8proc|z)\\." PRE_EXCLUDE_REGEXES ".")
