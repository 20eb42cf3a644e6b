# Its interfaces pass SIMD lanes, so it must be compiled for the same processor as the grid.
tercet_part(spectrum)
tercet_optimize_lightly(tercet_spectrum)
