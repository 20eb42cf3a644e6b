tercet_part(inference)
target_compile_options(tercet_inference PRIVATE -O2)  # No hot loop here gains from -O3.
