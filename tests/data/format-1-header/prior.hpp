constexpr double prior_sd = 10;
