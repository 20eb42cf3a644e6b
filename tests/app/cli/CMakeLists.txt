tercet_test(cli_test LIBRARIES tercet_host)
add_dependencies(cli_test tercet)
target_compile_definitions(cli_test PRIVATE TERCET_PROGRAM="$<TARGET_FILE:tercet>")
