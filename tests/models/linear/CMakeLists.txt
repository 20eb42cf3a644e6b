tercet_test(linear_test LIBRARIES tercet_host)
add_dependencies(linear_test tercet)
target_compile_definitions(linear_test PRIVATE TERCET_PROGRAM="$<TARGET_FILE:tercet>")
