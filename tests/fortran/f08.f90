! run: 2
! The module mpi_f08: handle types, large counts and callbacks.
module reductions
    use mpi_f08
    use, intrinsic :: iso_c_binding
    implicit none
contains
    subroutine subtract(invec, inoutvec, len, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer :: len
        type(MPI_Datatype) :: datatype
        integer, pointer :: left(:), right(:)
        call c_f_pointer(invec, left, [len])
        call c_f_pointer(inoutvec, right, [len])
        if (datatype == MPI_INTEGER) right = left - right
    end subroutine
end module

program f08
    use reductions
    implicit none
    type(MPI_Status) :: status, statuses(2)
    type(MPI_Request) :: requests(2)
    type(MPI_Datatype) :: huge_type
    type(MPI_Comm) :: copy
    type(MPI_Op) :: op
    type(c_ptr) :: detached
    integer(MPI_COUNT_KIND) :: large
    integer(MPI_ADDRESS_KIND) :: value
    integer, asynchronous :: got(2)
    integer, target :: room(1000)
    integer :: rank, total, count, indices(2), key, e, numbers(MPI_STATUS_SIZE)
    logical :: flag

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    call check(e == MPI_SUCCESS .and. MPI_COMM_WORLD /= MPI_COMM_SELF, 'ierror and the operators')

    call MPI_Sendrecv(rank, 1, MPI_INTEGER, 1 - rank, 5, total, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, &
        MPI_COMM_WORLD, status)
    call check(status%MPI_SOURCE == total .and. status%MPI_TAG == 5, 'a status')
    call MPI_Status_f082f(status, numbers, e)
    call check(numbers(MPI_SOURCE) == total .and. numbers(MPI_TAG) == 5, 'a status as integers')

    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(got, 2_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(2))
    call PMPI_Send([3, 4], 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Waitsome(2, requests, count, indices, statuses)
    call MPI_Get_count(statuses(1), MPI_INTEGER, large)
    call check(count == 1 .and. indices(1) == 2 .and. large == 2 .and. all(got == [3, 4]), 'MPI_Waitsome')

    call MPI_Type_contiguous(2_MPI_COUNT_KIND**33, MPI_INTEGER, huge_type)
    call MPI_Type_size(huge_type, large)
    call check(large == 2_MPI_COUNT_KIND**35, 'a large count')
    call MPI_Type_free(huge_type)
    call check(huge_type == MPI_DATATYPE_NULL, 'a freed handle')

    call MPI_Op_create(subtract, .false., op)
    total = 10 - 7 * rank
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, op, MPI_COMM_WORLD)
    call check(total == 7, 'a reduction in Fortran')
    call MPI_Op_free(op)

    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND)
    call MPI_Comm_set_attr(MPI_COMM_SELF, key, 1_MPI_ADDRESS_KIND)
    call MPI_Comm_dup(MPI_COMM_SELF, copy)
    call MPI_Comm_get_attr(copy, key, value, flag)
    call check(.not. flag, 'an attribute that is not copied')
    call MPI_Comm_free(copy)
    call MPI_Comm_free_keyval(key)

    call MPI_Buffer_attach(room, 4000)
    call MPI_Buffer_detach(detached, count)
    call check(c_associated(detached, c_loc(room)) .and. count == 4000, 'a detached buffer')
    call MPI_Finalize()
end program

include 'check.inc'
