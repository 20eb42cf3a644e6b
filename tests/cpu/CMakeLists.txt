tercet_test(cpu_test SOURCES cpu_backend_test.cpp LIBRARIES tercet_host)

# The code in which threads cooperate, under ThreadSanitizer. The pool is compiled again for it, and
# takes the place of the library's copy.
include(CheckCXXSourceCompiles)
block()
  set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
  check_cxx_source_compiles("int main() {}" TERCET_HAS_TSAN)
endblock()
if(TERCET_HAS_TSAN)
  tercet_run_tests_without_randomized_addresses()
endif()
tercet_test(threads_test
  SOURCES drive_worker_test.cpp nuts_team_test.cpp thread_pool_test.cpp
          ${PROJECT_SOURCE_DIR}/host/base/thread_pool.cpp
  LIBRARIES tercet_host)
if(TERCET_HAS_TSAN)
  target_compile_options(threads_test PRIVATE -fsanitize=thread)
  target_compile_definitions(threads_test PRIVATE TERCET_HAS_TSAN)
  target_link_options(threads_test PRIVATE -fsanitize=thread)
endif()
