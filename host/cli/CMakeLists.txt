add_executable(tercet
  bayes_command.cpp
  bench_command.cpp
  compare_command.cpp
  devices_command.cpp
  diagnose_command.cpp
  main.cpp
  progress_bar.cpp
  report.cpp
  run_command.cpp
  text.cpp)
target_link_libraries(tercet PRIVATE tercet_measure deps::CLI11)
target_compile_options(tercet PRIVATE -O1)  # Nothing here is hot, and CLI11 is slow to optimise.
set_target_properties(tercet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
