tercet_test(frugal_test SOURCES frugal_test.cpp ../samplers/function_posterior.cpp
            LIBRARIES tercet_cuda tercet_samplers deps::fmt)
