tercet_part(io)
tercet_optimize_lightly(tercet_io)
