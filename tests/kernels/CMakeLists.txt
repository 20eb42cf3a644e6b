tercet_test(kernels_test)
