tercet_part(graph)
tercet_optimize_lightly(tercet_graph)
# Apart, since it takes as long to compile as all the rest.
set_source_files_properties(steps.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
