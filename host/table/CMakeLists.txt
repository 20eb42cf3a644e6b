add_library(tercet_table STATIC
  cell_text.cpp dialect.cpp header.cpp lines.cpp numbers.cpp read_columns.cpp read_covariance.cpp
  read_draws.cpp read_selection.cpp role_columns.cpp row_filter.cpp table.cpp text_file.cpp)
target_link_libraries(tercet_table PUBLIC tercet_base PRIVATE deps::fmt)
