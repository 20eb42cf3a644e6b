tercet_part(cpu)
tercet_reorder_sums(cpu_backend.cpp)
# Apart from the models, whose changes would otherwise compile Eigen's products again.
set_source_files_properties(cpu_device.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
