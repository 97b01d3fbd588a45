# Under /usr, the .deb would fight other MPIs' packages for the names mpicc and libmpich.so.12.
if(CPACK_GENERATOR STREQUAL DEB)
    set(CPACK_PACKAGING_INSTALL_PREFIX /opt/ferry)
endif()
