if(NOT TERCET_PYTHON)
  return()
endif()

# Each Python test file under tests/ is one test, so that CTest runs them side by side.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests
     ${PROJECT_SOURCE_DIR}/tests/*/test_*.py ${PROJECT_SOURCE_DIR}/tests/*/*_test.py)
foreach(file ${files})
  add_test(NAME ${file} COMMAND ${Python_EXECUTABLE} -m pytest -q -rs tests/${file}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${file} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TERCET_PROGRAM=$<TARGET_FILE:tercet>;\
TERCET_PYTHON=${Python_EXECUTABLE};TERCET_SHARED_DATA=${TERCET_SHARED_DATA};\
TERCET_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache;MPLBACKEND=Agg;OPENBLAS_NUM_THREADS=1")
endforeach()
