tercet_test(samplers_test
  SOURCES calibration_test.cpp ensemble_test.cpp function_posterior.cpp grid_test.cpp
          hard_cases_test.cpp nested_test.cpp nuts_test.cpp reference_test.cpp verdict_test.cpp
  LIBRARIES tercet_calibration)
