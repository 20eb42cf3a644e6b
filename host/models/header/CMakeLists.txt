# The headers that a model is compiled against travel inside the program.
file(GLOB_RECURSE own_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/kernels/*.hpp ${PROJECT_SOURCE_DIR}/problems/linear/ways/*.hpp)
list(APPEND own_headers
  cuda/card/run_kernel.cuh cuda/entry_point.hpp cuda/simulated/run_kernel.hpp cuda/thread_layout.hpp
  host/cpu/batch_function.hpp host/cpu/model_batch.hpp
  host/models/header/fast_program.hpp host/models/header/interface.hpp host/models/header/scalar_program.hpp
  host/models/header/prediction/laws.hpp host/models/header/prediction/simulating_program.hpp
  host/models/header/prediction/simulation.hpp host/models/prediction/law.hpp
  tercet/model.hpp tercet/numerics.hpp)
list(TRANSFORM own_headers PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE own_paths)
add_custom_command(OUTPUT embedded_headers.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DHEADERS=${own_headers}"
          -DXSIMD=${TERCET_xsimd_HEADERS} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake
  DEPENDS ${own_paths} ${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake VERBATIM)

tercet_part(header)
target_sources(tercet_header PRIVATE embedded_headers.cpp)
target_compile_options(tercet_header PRIVATE -O1)  # The time goes to the model, which is compiled apart.
