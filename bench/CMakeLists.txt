add_library(tercet_calibration STATIC EXCLUDE_FROM_ALL
  calibration/simulate.cpp calibration/studies.cpp calibration/truth.cpp)
target_link_libraries(tercet_calibration PUBLIC tercet_host)

add_executable(calibrate calibration/main.cpp)
target_link_libraries(calibrate PRIVATE tercet_calibration)

add_executable(gradients gradients.cpp)
target_link_libraries(gradients PRIVATE tercet_host)
# As a model's header is compiled.
target_compile_options(gradients PRIVATE -fno-trapping-math -funroll-loops)

add_executable(hardware EXCLUDE_FROM_ALL hardware.cpp)
target_link_libraries(hardware PRIVATE tercet_host deps::fmt)

add_executable(library EXCLUDE_FROM_ALL library.cpp)
target_link_libraries(library PRIVATE tercet_base tercet_library deps::xsimd)
target_compile_options(library PRIVATE -fno-trapping-math)
