tercet_part(linear)
