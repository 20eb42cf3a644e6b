tercet_part(export)
target_compile_options(tercet_export PRIVATE -O1)  # The time goes to reading, which is elsewhere.
