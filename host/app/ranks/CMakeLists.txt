tercet_part(ranks)
target_compile_options(tercet_ranks PRIVATE -O1)  # Ranks wait for each other, and compute nothing here.
