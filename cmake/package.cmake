# What `make package` makes: a tarball that works wherever it is unpacked, and a .deb.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME ferry)
set(CPACK_PACKAGE_FILE_NAME ferry-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Ferry project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPI 5.0 library, compiler wrappers and launcher")
set(CPACK_PACKAGE_DESCRIPTION "Ferry has the standard ABI, and also runs programs that were built with MPICH.")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_prefix.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Compilers, and the libraries that Ferry loads only when a job needs them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc, g++, gfortran, libdw1, libfabric1, libhwloc15, libpmix2")

install(FILES README.md DESTINATION share/doc/ferry)
install(DIRECTORY docs DESTINATION share/doc/ferry)
include(CPack)
