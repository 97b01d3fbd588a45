set(stuck ${PROJECT_SOURCE_DIR}/src/diag/stuck)
add_library(job_picture STATIC ${stuck}/report.c ${stuck}/running_job.c ${stuck}/source_line.c)
target_link_libraries(job_picture PUBLIC ferry_common)

foreach(tool mpiexec ferry-info)
    file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.c)
    add_executable(${tool} ${sources})
    target_link_libraries(${tool} PRIVATE job_picture ferry_common)
    install(TARGETS ${tool} DESTINATION bin)
endforeach()

configure_file(mpicc ${PROJECT_BINARY_DIR}/bin/mpicc COPYONLY)
file(CREATE_LINK mpiexec ${PROJECT_BINARY_DIR}/bin/mpirun SYMBOLIC)
install(FILES mpiexec/mpiexec.1 DESTINATION share/man/man1)
install(PROGRAMS mpicc DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/bin/mpirun DESTINATION bin)

# All that `make install` needs.
add_custom_target(product DEPENDS mpiexec ferry-info mpi_abi $<TARGET_NAME_IF_EXISTS:mpifort> $<TARGET_NAME_IF_EXISTS:mpifort_abi>)
