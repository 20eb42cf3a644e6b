tercet_part(host_base)
# A test replaces the pool with a sanitized copy.
set_source_files_properties(thread_pool.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
