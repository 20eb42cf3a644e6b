tercet_part(ranks)
