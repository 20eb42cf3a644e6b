tercet_part(table)
target_link_libraries(tercet_table PUBLIC tercet_base deps::fmt PRIVATE deps::csv deps::utf8proc deps::z)
