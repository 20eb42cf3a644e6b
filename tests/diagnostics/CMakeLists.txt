tercet_test(diagnostics_test
  SOURCES arviz_test.cpp chains_test.cpp mode_partition_test.cpp mode_summary_test.cpp
          sort_test.cpp weighted_test.cpp
  LIBRARIES tercet_diagnostics deps::nlohmann_json)
