tercet_part(gibbs)
tercet_reorder_sums(wide_horseshoe.cpp wide_step.cpp)
