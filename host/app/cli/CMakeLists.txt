tercet_part(cli)
target_link_libraries(tercet_cli PUBLIC tercet_data_sets tercet_figures tercet_measure tercet_merge
                                 PRIVATE deps::CLI11)
target_compile_options(tercet_cli PRIVATE -O1)  # Nothing here is hot, and CLI11 is slow to optimise.
