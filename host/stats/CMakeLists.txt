tercet_part(stats)
