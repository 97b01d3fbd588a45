# Runs the generator while configuring, and configures again when the table or the generator changes.
set(GENERATED ${PROJECT_BINARY_DIR}/api)

file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/api/*.txt ${PROJECT_SOURCE_DIR}/api/*.in ${PROJECT_SOURCE_DIR}/api/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator_inputs})
execute_process(COMMAND ${Python3_EXECUTABLE} -B -m generator ${GENERATED}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/api COMMAND_ERROR_IS_FATAL ANY)

configure_file(${GENERATED}/standard/mpi.h include/mpi.h COPYONLY)
install(FILES ${GENERATED}/standard/mpi.h DESTINATION include)
