tercet_part(cli)
target_compile_options(tercet_cli PRIVATE -O1)  # Nothing here is hot, and CLI11 is slow to optimise.
