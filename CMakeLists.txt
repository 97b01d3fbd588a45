cmake_minimum_required(VERSION 3.21)
project(Ferry VERSION 0.1.0 LANGUAGES C)

option(FERRY_MPICH_ABI "Also build libmpi.so.12, with MPICH's ABI" ON)
option(FERRY_FORTRAN "Build the Fortran interfaces, if gfortran is there" ${FERRY_MPICH_ABI})
option(FERRY_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(FERRY_WERROR "Treat warnings as errors" OFF)
set(FERRY_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A change to the library alone does not relink every test.
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

# The build tree is laid out like an installation, and works as one.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE FERRY_VERSION="${PROJECT_VERSION}")
# A project that includes Ferry may have chosen no build type.
add_compile_options($<$<CONFIG:>:-O2>)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-strict-aliasing
    $<$<BOOL:${FERRY_WERROR}>:-Werror>)
if(FERRY_SANITIZE)
    add_compile_options(-fsanitize=${FERRY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1)
    add_link_options(-fsanitize=${FERRY_SANITIZE})
    # The fences that it cannot follow order memory between processes, which it does not see anyway.
    add_compile_options($<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-tsan>)
endif()

if(FERRY_FORTRAN)
    include(CheckLanguage)
    check_language(Fortran)
    if(CMAKE_Fortran_COMPILER)
        enable_language(Fortran)
    endif()
    if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU OR CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 10)
        message(STATUS "Ferry is built without Fortran's modules, which need gfortran 10 or later")
        set(FERRY_FORTRAN OFF)
    endif()
endif()

find_package(Python3 3.9 REQUIRED)
find_package(Threads REQUIRED)

include(cmake/generate.cmake)
add_subdirectory(src)
add_subdirectory(tools)
if(FERRY_TESTS)
    enable_testing()
    add_subdirectory(bench)
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
    include(cmake/package.cmake)
endif()
