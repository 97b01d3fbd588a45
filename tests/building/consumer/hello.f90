program hello
    use mpi_f08
    implicit none
    character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version
    integer :: length, ranks = 1
    call MPI_Init()
    call MPI_Allreduce(MPI_IN_PLACE, ranks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Get_library_version(version, length)
    call MPI_Finalize()
    if (ranks /= 2 .or. index(version, 'Ferry') == 0) error stop 1
end program
