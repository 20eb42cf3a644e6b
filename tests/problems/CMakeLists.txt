tercet_test(problems_test
  SOURCES every_model_test.cpp frequency_range_test.cpp sinusoid_test.cpp supernovae_test.cpp
  LIBRARIES tercet_run)
