foreach(part cli cpu diagnostics measure run samplers table)
  add_subdirectory(${part})
endforeach()
