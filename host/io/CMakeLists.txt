tercet_part(io)
