tercet_part(export)
target_link_libraries(tercet_export PUBLIC tercet_run)
target_compile_options(tercet_export PRIVATE -O1)  # The time goes to reading, which is elsewhere.
