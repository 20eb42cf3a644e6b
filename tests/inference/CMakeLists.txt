tercet_test(inference_test SOURCES toy_sampler_test.cpp verdict_test.cpp second_method_test.cpp search_test.cpp
            ../samplers/function_posterior.cpp
            LIBRARIES tercet_host)
