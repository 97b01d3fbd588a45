# compare.py builds these itself, with each library. They are built here so that they keep compiling.
file(GLOB benchmarks CONFIGURE_DEPENDS *.c)
foreach(source ${benchmarks})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench-${name} ${source})
    target_link_libraries(bench-${name} PRIVATE mpi_abi Threads::Threads m)
    set_target_properties(bench-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
