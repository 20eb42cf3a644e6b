tercet_part(host_base)
target_link_libraries(tercet_host_base PUBLIC tercet_base deps::fmt)
