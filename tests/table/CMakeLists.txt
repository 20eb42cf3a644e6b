tercet_test(table_test
  SOURCES columns_test.cpp covariance_test.cpp draws_test.cpp files_test.cpp
          random_tables_test.cpp selection_test.cpp
  LIBRARIES tercet_table)
