foreach(part cli cpu diagnostics library measure program run samplers table)
  add_subdirectory(${part})
endforeach()
