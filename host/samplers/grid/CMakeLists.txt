tercet_part(grid)
