tercet_test(kernels_test
  SOURCES grid_test.cpp linear_test.cpp prior_test.cpp random_test.cpp special_test.cpp)
