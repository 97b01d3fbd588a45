! run: 1
! A data representation in Fortran, which stores integers multiplied by its extra state, and reads them as they are.
module scaled
    use mpi_f08
    use, intrinsic :: iso_c_binding
    implicit none
contains
    subroutine store(userbuf, datatype, count, filebuf, position, factor, e)
        type(c_ptr), value :: userbuf, filebuf
        type(MPI_Datatype) :: datatype
        integer :: count, e
        integer(MPI_OFFSET_KIND) :: position
        integer(MPI_ADDRESS_KIND) :: factor
        integer, pointer :: given(:), stored(:)
        call c_f_pointer(userbuf, given, [position + count])
        call c_f_pointer(filebuf, stored, [count])
        stored = given(position + 1:) * int(factor)
        e = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
    end subroutine

    subroutine width(datatype, extent, factor, e)
        type(MPI_Datatype) :: datatype
        integer(MPI_ADDRESS_KIND) :: extent, factor, lb
        integer :: e
        call MPI_Type_get_extent(datatype, lb, extent, e)
    end subroutine
end module

program datarep
    use scaled
    implicit none
    type(MPI_File) :: file
    character(len=40) :: name
    integer :: got(3)

    call MPI_Init()
    call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL)
    call MPI_Register_datarep('scaled ', MPI_CONVERSION_FN_NULL, store, width, 3_MPI_ADDRESS_KIND)
    write (name, '(a, i0)') 'scaled-', getpid()
    call MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
        MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'scaled', MPI_INFO_NULL)
    call MPI_File_write_at(file, 0_MPI_OFFSET_KIND, [1, 2, 3], 3, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, 0_MPI_OFFSET_KIND, got(3:1:-1), 3, MPI_INTEGER, MPI_STATUS_IGNORE)
    call check(all(got == [9, 6, 3]), 'converted data')
    call MPI_File_close(file)
    call MPI_Finalize()
end program

include 'check.inc'
