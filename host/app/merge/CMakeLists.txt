tercet_part(merge)
target_link_libraries(tercet_merge PUBLIC tercet_run tercet_ranks)
