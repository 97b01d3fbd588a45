foreach(tool mpiexec ferry-info)
    file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.c)
    add_executable(${tool} ${sources})
    target_link_libraries(${tool} PRIVATE ferry_common)
    install(TARGETS ${tool} DESTINATION bin)
endforeach()

configure_file(mpicc ${PROJECT_BINARY_DIR}/bin/mpicc COPYONLY)
file(CREATE_LINK mpiexec ${PROJECT_BINARY_DIR}/bin/mpirun SYMBOLIC)
install(FILES mpiexec/mpiexec.1 DESTINATION share/man/man1)
install(PROGRAMS mpicc DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/bin/mpirun DESTINATION bin)

# All that `make install` needs.
add_custom_target(product DEPENDS mpiexec ferry-info mpi_abi $<TARGET_NAME_IF_EXISTS:mpi>)
