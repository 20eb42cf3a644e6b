tercet_part(measure)
target_link_libraries(tercet_measure PUBLIC tercet_run)
