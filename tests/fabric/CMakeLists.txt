# The checking wrapper has no soname, so that it can load the library whose name it bears.
find_library(FABRIC_LIBRARY fabric REQUIRED)
add_library(fabric-strict MODULE strict/libfabric.c)
target_compile_definitions(fabric-strict PRIVATE REAL_LIBFABRIC="${FABRIC_LIBRARY}")
target_link_libraries(fabric-strict PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(fabric-strict PROPERTIES OUTPUT_NAME fabric SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/strict)
