tercet_test(problems_test LIBRARIES tercet_run)
