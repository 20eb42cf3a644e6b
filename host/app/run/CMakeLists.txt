tercet_part(run)
target_link_libraries(tercet_run PUBLIC tercet_cuda tercet_linear tercet_problems tercet_program tercet_samplers tercet_table
                                        deps::fmt deps::nlohmann_json)
target_compile_definitions(tercet_run PUBLIC TERCET_VERSION="${PROJECT_VERSION}")
