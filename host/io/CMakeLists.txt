tercet_part(io)
target_compile_options(tercet_io PRIVATE -O2)  # Reading and writing text gains nothing from -O3.
