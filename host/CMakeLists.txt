add_subdirectory(diagnostics)
add_subdirectory(table)
