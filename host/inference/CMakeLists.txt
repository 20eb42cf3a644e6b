tercet_part(inference)
