# The procedures are C, so prebuilt programs run on a Ferry that was built with no Fortran compiler.
file(GLOB sources CONFIGURE_DEPENDS *.c ${GENERATED}/fortran/*.c)
file(GLOB generated_sources ${GENERATED}/fortran/*.c)
# There are thousands of them, and each only passes its arguments on.
set_source_files_properties(${generated_sources} PROPERTIES COMPILE_OPTIONS "-O1;-g0;-fno-sanitize=all")

function(ferry_add_fortran_library name base)
    add_library(${name} SHARED ${sources})
    target_compile_options(${name} PRIVATE -fno-plt)
    target_link_libraries(${name} PUBLIC ${base} PRIVATE ferry_common)
    target_link_options(${name} PRIVATE LINKER:--no-undefined,--as-needed)
    get_target_property(soversion ${base} SOVERSION)
    set_target_properties(${name} PROPERTIES SOVERSION ${soversion} INSTALL_RPATH $ORIGIN LINKER_LANGUAGE C)
endfunction()

# Compiles modules into `folder`, and adds their constants and type descriptions to `library`.
function(ferry_add_modules library folder)
    list(TRANSFORM ARGN PREPEND ${GENERATED}/fortran/)
    add_library(${library}_modules OBJECT ${ARGN})
    set_target_properties(${library}_modules PROPERTIES Fortran_MODULE_DIRECTORY ${folder} COMPILE_OPTIONS -g0
        Fortran_PREPROCESS OFF)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_modules>)
endfunction()

if(FERRY_FORTRAN)
    ferry_add_fortran_library(mpifort_abi mpi_abi)
    ferry_add_modules(mpifort_abi ${PROJECT_BINARY_DIR}/include standard/mpi_f08_types.f90 mpi.f90 mpi_f08.f90)
    target_include_directories(mpifort_abi INTERFACE ${PROJECT_BINARY_DIR}/include)
    target_compile_options(mpifort_abi INTERFACE $<$<COMPILE_LANGUAGE:Fortran>:-fallow-argument-mismatch>)
    add_library(Ferry::MPI_Fortran ALIAS mpifort_abi)
    configure_file(${GENERATED}/fortran/mpif.h ${PROJECT_BINARY_DIR}/include/mpif.h COPYONLY)
    install(TARGETS mpifort_abi DESTINATION lib)
    set(installed mpif.h mpi.mod mpi_f08.mod mpi_f08_types.mod)
    list(TRANSFORM installed PREPEND ${PROJECT_BINARY_DIR}/include/)
    install(FILES ${installed} DESTINATION include)
endif()

if(FERRY_MPICH_ABI)
    ferry_add_fortran_library(mpifort mpi)
    ferry_install_for_mpich(mpifort mpichfort)
    if(FERRY_FORTRAN)
        ferry_add_modules(mpifort ${CMAKE_CURRENT_BINARY_DIR}/mpich mpich/mpi_f08_types.f90)
    endif()
endif()
