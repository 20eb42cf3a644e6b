tercet_part(app)
