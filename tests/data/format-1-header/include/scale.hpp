constexpr double sd = 1;
