tercet_test(table_test LIBRARIES tercet_host)
