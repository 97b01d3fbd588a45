# These folders know nothing of mpi.h, so both libraries and the tools share one build of them.
file(GLOB common_sources CONFIGURE_DEPENDS base/*.c boot/*.c)
add_library(ferry_common STATIC ${common_sources})
target_include_directories(ferry_common PUBLIC . ${GENERATED})
target_link_libraries(ferry_common PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
find_package(PkgConfig REQUIRED)
pkg_check_modules(PMIX REQUIRED IMPORTED_TARGET GLOBAL pmix)
target_include_directories(ferry_common SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS})

# libsodium is loaded by its soname, which differs between releases.
find_library(SODIUM_LIBRARY sodium REQUIRED)
file(REAL_PATH ${SODIUM_LIBRARY} sodium_file)
string(REGEX MATCH "libsodium\\.so\\.[0-9]+" sodium_soname ${sodium_file})
set_source_files_properties(net/libraries.c PROPERTIES COMPILE_DEFINITIONS SODIUM_SONAME="${sodium_soname}")

set(folders api diag io rma dynamic comm coll p2p shm net type object)
list(TRANSFORM folders APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns} ${GENERATED}/generated/*.c)
# The Portals 4 rail is built where its header is found. Its library is loaded only by jobs that ask for it.
find_path(PORTALS_INCLUDE_DIR portals4.h)
if(PORTALS_INCLUDE_DIR)
    list(FILTER sources EXCLUDE REGEX net/portals/absent.c)
    file(GLOB portals_sources net/portals/*.c)
    set_source_files_properties(${portals_sources} PROPERTIES INCLUDE_DIRECTORIES ${PORTALS_INCLUDE_DIR})
else()
    list(FILTER sources EXCLUDE REGEX net/portals/)
    list(APPEND sources net/portals/absent.c)
endif()
# Fused multiply-adds would round differently from one processor to the next.
set_source_files_properties(type/kernels.c PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off")
set(page ${CMAKE_CURRENT_SOURCE_DIR}/diag/profile/page.html)
set_source_files_properties(diag/profile/profile.c PROPERTIES OBJECT_DEPENDS ${page}
    COMPILE_DEFINITIONS PROFILE_PAGE="${page}")

# Makes the library `name`, and `name`_objects for tests that reach inside it.
function(ferry_add_library name abi soversion)
    add_library(${name}_objects OBJECT ${sources})
    target_include_directories(${name}_objects PUBLIC ${GENERATED}/${abi})
    # A wide load of two narrow stores waits for all earlier stores, and so for the other core's cache lines.
    target_compile_options(${name}_objects PRIVATE -fno-semantic-interposition -fno-plt -fno-tree-slp-vectorize)
    if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
        # "rep stos" takes longer to start than a small record takes to clear.
        target_compile_options(${name}_objects PRIVATE -mstringop-strategy=libcall)
    endif()
    target_link_libraries(${name}_objects PUBLIC ferry_common)

    add_library(${name} SHARED)
    target_link_libraries(${name} PRIVATE ${name}_objects)
    target_include_directories(${name} INTERFACE ${GENERATED}/${abi})
    # The helper thread and the thread-exit hook must outlive a dlclose.
    target_link_options(${name} PRIVATE LINKER:-z,nodelete,--no-undefined
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    set_target_properties(${name} PROPERTIES SOVERSION ${soversion})
endfunction()

# Debian has a name of its own for each of MPICH's libraries. No link without a version is installed, since a program
# that was compiled with Ferry's mpi.h must not find them.
function(ferry_install_for_mpich library debian_name)
    set(link ${PROJECT_BINARY_DIR}/lib/lib${debian_name}.so.12)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    file(CREATE_LINK lib${library}.so.12 ${link} SYMBOLIC)
    install(TARGETS ${library} LIBRARY DESTINATION lib NAMELINK_SKIP)
    install(FILES ${link} DESTINATION lib)
endfunction()

ferry_add_library(mpi_abi standard 1)
add_library(Ferry::MPI ALIAS mpi_abi)
install(TARGETS mpi_abi DESTINATION lib)
if(FERRY_MPICH_ABI)
    ferry_add_library(mpi mpich 12)
    ferry_install_for_mpich(mpi mpich)
endif()
add_subdirectory(fortran)
