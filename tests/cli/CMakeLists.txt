tercet_test(cli_test
  SOURCES bad_input_test.cpp commands_test.cpp real_data_test.cpp saved_runs_test.cpp text_test.cpp
          ${PROJECT_SOURCE_DIR}/host/cli/text.cpp
  LIBRARIES tercet_run)
add_dependencies(cli_test tercet)
target_compile_definitions(cli_test PRIVATE TERCET_PROGRAM="$<TARGET_FILE:tercet>")
