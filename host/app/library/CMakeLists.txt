# One shared library, so that the installed package asks for no other.
add_library(tercet_library SHARED sample_program.cpp)
target_link_libraries(tercet_library PRIVATE tercet_host)
target_compile_features(tercet_library INTERFACE cxx_std_20)
target_include_directories(tercet_library INTERFACE $<INSTALL_INTERFACE:include/tercet>)
# The model in a user's program runs in the same lanes as the library's samplers.
target_compile_options(tercet_library INTERFACE
  $<INSTALL_INTERFACE:-march=${TERCET_ARCH};-fno-math-errno;-fno-trapping-math>)
set_target_properties(tercet_library PROPERTIES OUTPUT_NAME tercet EXPORT_NAME tercet
                                                INSTALL_RPATH $ORIGIN/tercet)

install(TARGETS tercet_library EXPORT tercet_targets RUNTIME_DEPENDENCY_SET libraries DESTINATION lib)
# In a folder of their own, where they cannot hide the system's copies from other programs.
tercet_install_libraries(libraries DESTINATION lib/tercet)
install(DIRECTORY ${TERCET_NOTICES} DESTINATION share/doc/tercet PATTERN nanobind EXCLUDE)
foreach(folder host kernels problems tercet)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION include/tercet FILES_MATCHING PATTERN *.hpp)
endforeach()
install(DIRECTORY ${TERCET_xsimd_HEADERS}/xsimd DESTINATION include/tercet)
install(EXPORT tercet_targets FILE tercetConfig.cmake NAMESPACE tercet:: DESTINATION lib/cmake/tercet)
