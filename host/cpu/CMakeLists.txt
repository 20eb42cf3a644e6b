add_library(tercet_cpu STATIC built_in.cpp cpu_backend.cpp thread_pool.cpp)
target_link_libraries(tercet_cpu PUBLIC tercet_base deps::xsimd)
