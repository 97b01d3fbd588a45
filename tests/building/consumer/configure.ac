AC_INIT([consumer], [1])
AX_PROG_CC_MPI([], [], [AC_MSG_ERROR([no MPI for C])])
AX_PROG_CXX_MPI([], [], [AC_MSG_ERROR([no MPI for C++])])
AX_PROG_FC_MPI([], [], [AC_MSG_ERROR([no MPI for Fortran])])
AC_OUTPUT
