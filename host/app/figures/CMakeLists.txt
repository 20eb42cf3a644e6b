# The Python that draws travels inside the program, which therefore needs no installed package.
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/tercet/figures/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
set(entries "")
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(READ ${module} text)
  string(APPEND entries "{\"${name}\", R\"python(${text})python\"},\n")
endforeach()
file(CONFIGURE OUTPUT modules.inc CONTENT "@entries@" @ONLY)

tercet_part(figures)
target_include_directories(tercet_figures PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(tercet_figures PRIVATE -O1)  # The time goes to the grid, which is elsewhere.
