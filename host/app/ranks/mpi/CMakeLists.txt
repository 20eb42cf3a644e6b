# A module that is loaded only under mpirun, so that the program needs no MPI, and starts no slower.
option(TERCET_MPI "Build the MPI module when MPI is found" ON)
if(TERCET_MPI AND NOT SKBUILD)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    add_library(tercet_mpi MODULE mpi_transport.cpp)
    target_link_libraries(tercet_mpi PRIVATE tercet_base MPI::MPI_CXX)
    set_target_properties(tercet_mpi PROPERTIES PREFIX "" OUTPUT_NAME tercet-mpi
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
    add_dependencies(tercet_host tercet_mpi)
    install(TARGETS tercet_mpi DESTINATION bin)
  endif()
endif()
