tercet_part(models)
