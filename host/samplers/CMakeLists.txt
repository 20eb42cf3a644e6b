tercet_part(samplers)
