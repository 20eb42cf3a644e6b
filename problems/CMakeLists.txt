# Each reference table becomes a string literal, so the program needs no files beside it.
foreach(table supernovae/reference.csv sinusoid/reference.csv)
  file(READ ${table} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/problems/${table}.inc
       CONTENT "R\"csv(${text})csv\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
endforeach()

tercet_part(problems)
target_include_directories(tercet_problems PRIVATE ${PROJECT_BINARY_DIR}/generated)
tercet_optimize_lightly(tercet_problems)
