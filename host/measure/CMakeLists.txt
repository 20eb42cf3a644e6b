add_library(tercet_measure STATIC comparison.cpp throughput.cpp)
target_link_libraries(tercet_measure PUBLIC tercet_run)
