set(stuck ${PROJECT_SOURCE_DIR}/src/diag/stuck)
add_library(job_picture STATIC ${stuck}/report.c ${stuck}/running_job.c ${stuck}/source_line.c)
target_link_libraries(job_picture PUBLIC ferry_common)

add_library(redirection STATIC redirect/libraries.c redirect/linkage.c redirect/redirect.c)
target_include_directories(redirection PUBLIC . ${PROJECT_SOURCE_DIR}/src)

# The loader puts it in every program that mpiexec starts, so it can have no sanitizer.
add_library(redirect MODULE redirect/audit.c redirect/libraries.c)
target_include_directories(redirect PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(redirect PRIVATE -fno-sanitize=all -ffreestanding -fno-stack-protector)
set_target_properties(redirect PROPERTIES PREFIX "" LINK_OPTIONS "-nostdlib;LINKER:--no-undefined"
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ferry)
install(TARGETS redirect DESTINATION lib/ferry)

foreach(tool mpiexec ferry-info)
    file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.c)
    add_executable(${tool} ${sources})
    target_link_libraries(${tool} PRIVATE job_picture redirection ferry_common)
    add_dependencies(${tool} redirect)
    install(TARGETS ${tool} DESTINATION bin)
endforeach()

add_subdirectory(wrappers)
file(CREATE_LINK mpiexec ${PROJECT_BINARY_DIR}/bin/mpirun SYMBOLIC)
install(FILES mpiexec/mpiexec.1 DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/bin/mpirun DESTINATION bin)

# All that `make install` needs.
add_custom_target(product DEPENDS mpiexec ferry-info mpi_abi $<TARGET_NAME_IF_EXISTS:mpifort> $<TARGET_NAME_IF_EXISTS:mpifort_abi>)
