tercet_part(direct)
