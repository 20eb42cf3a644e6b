tercet_test(diagnostics_test LIBRARIES tercet_host deps::nlohmann_json)
