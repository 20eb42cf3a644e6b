add_executable(tercet main.cpp)
target_link_libraries(tercet PRIVATE tercet_host)
set_target_properties(tercet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                        INSTALL_RPATH $ORIGIN/../lib/tercet)
install(TARGETS tercet DESTINATION bin)
